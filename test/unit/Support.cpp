// Writes the FlatBuffers of hand-made artifacts, and plays the part of compiled kernels.
#include "Support.h"

#include <atomic>
#include <fstream>
#include <sys/wait.h>
#include <unistd.h>

namespace kern::test {

std::string Spec::build() const {
  using namespace format;
  flatbuffers::FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<Parameter>> parameterList;
  parameterList.reserve(parameters.size());
  for (const ParameterSpec &p : parameters)
    parameterList.push_back(CreateParameterDirect(builder, ("p" + std::to_string(parameterList.size())).c_str(), "T",
                                                  p.scalar, p.isView, p.elementSize, p.alignment, &p.extents,
                                                  &p.strides, p.contiguous, p.written));
  std::vector<flatbuffers::Offset<Launch>> launchList;
  launchList.reserve(launches.size());
  for (const LaunchSpec &launch : launches)
    launchList.push_back(
        CreateLaunchDirect(builder, launch.kernel, &launch.extents, &launch.words, launch.sharedBytes));
  std::vector entries = {CreateEntryDirect(builder, "k", rank, &parameterList, registerCount, &steps, &launchList)};
  std::vector<flatbuffers::Offset<Kernel>> kernelList;
  kernelList.reserve(kernels.size());
  for (const KernelSpec &k : kernels)
    kernelList.push_back(CreateKernelDirect(builder, k.symbol.c_str(), k.rank, k.wordCount, k.groupSize, k.width,
                                            k.cost, k.prints, k.deferred, k.hasGroups, k.frameBytes));
  std::vector<flatbuffers::Offset<Site>> siteList;
  std::vector trace = {CreateLocationDirect(builder, "k.py", 7, 3), CreateLocationDirect(builder, "main.py", 20)};
  for (const SiteSpec &site : sites) {
    std::vector<flatbuffers::Offset<flatbuffers::String>> pieces;
    pieces.reserve(site.pieces.size());
    for (const std::string &piece : site.pieces)
      pieces.push_back(builder.CreateString(piece));
    siteList.push_back(CreateSiteDirect(builder, "k", &trace, &pieces, &site.values));
  }
  std::vector<uint8_t> bytes(code.begin(), code.end());
  builder.Finish(CreateModuleDirect(builder, kind.c_str(), architecture.c_str(), version.c_str(), &bytes, &kernelList,
                                    &entries, &siteList));
  return sealArtifact({builder.GetBufferPointer(), builder.GetSize()});
}

const std::string &kernelLibrary(int edition) {
  auto read = [](const char *path) {
    std::ifstream file(path, std::ios::binary);
    return std::string(std::istreambuf_iterator<char>(file), {});
  };
  static const std::array libraries = {read(KERNELS_1), read(KERNELS_2)};
  return libraries.at(edition - 1);
}

Spec singleLaunch(uint8_t rank, std::vector<ParameterSpec> parameters) {
  LaunchSpec launch{.words = {kStatusWord, kRecordWord, kLogWord, kTagWord}};
  uint32_t next = kStreamWordCount;
  while (launch.extents.size() < rank)
    launch.extents.push_back(next++);
  for (const ParameterSpec &parameter : parameters)
    for (size_t word = 0; word <= 2 * parameter.extents.size(); ++word)
      launch.words.push_back(next++);
  return {.code = kernelLibrary(),
          .rank = rank,
          .parameters = std::move(parameters),
          .steps = {{Opcode::Launch, 0, 0, 0, 0}},
          .launches = {launch},
          .kernels = {{.rank = rank, .wordCount = static_cast<uint32_t>(launch.words.size())}}};
}

void must(kern_status status) {
  if (status != KERN_OK)
    throw std::runtime_error(kern_last_error());
}

testing::AssertionResult failsWith(kern_status status, kern_status expected, std::string_view text) {
  std::string_view message = status == KERN_OK ? "" : kern_last_error();
  if (status == expected && message.find(text) != std::string_view::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "got status " << status << " with \"" << message << '"';
}

kern_device *findDevice(const char *name) {
  kern_device *device = nullptr;
  must(kern_device_find(name, &device));
  return device;
}

Handle<kern_stream> makeStream(const char *device) {
  kern_stream *stream = nullptr;
  must(kern_stream_create(findDevice(device), &stream));
  return {stream, kern_stream_destroy};
}

Handle<kern_event> record(kern_stream *stream) {
  kern_event *event = nullptr;
  must(kern_event_record(stream, &event));
  return {event, kern_event_destroy};
}

Handle<kern_buffer> makeBuffer(const char *device, size_t size) {
  kern_buffer *buffer = nullptr;
  must(kern_buffer_create(findDevice(device), size, &buffer));
  return {buffer, kern_buffer_destroy};
}

kern_status tryLoad(const Spec &spec, const char *device, kern_module **module) {
  std::string bytes = spec.build();
  kern_artifact *artifact = nullptr;
  kern_module *loaded = nullptr;
  kern_status status = kern_artifact_open(bytes.data(), bytes.size(), &artifact);
  if (status == KERN_OK && device)
    status = kern_module_load(findDevice(device), artifact, &loaded);
  kern_artifact_destroy(artifact);
  if (module)
    *module = loaded;
  else
    kern_module_destroy(loaded);
  return status;
}

Loaded::Loaded(const Spec &spec, const char *device) : stream(makeStream(device)) { load(spec, device); }

Loaded::Loaded(Spec spec, Body function) : body(std::move(function)), stream(makeStream()) {
  auto *call = +[](const void *context, const int64_t *box, const uint64_t *words) {
    (*static_cast<const Body *>(context))(box, words);
  };
  uint32_t first = spec.registerCount - 2;
  spec.steps.insert(spec.steps.begin(), {constant(first, reinterpret_cast<uintptr_t>(call)),
                                         constant(first + 1, reinterpret_cast<uintptr_t>(&body))});
  for (LaunchSpec &launch : spec.launches)
    launch.words.insert(launch.words.begin(), {first, first + 1});
  for (KernelSpec &kernel : spec.kernels)
    kernel.wordCount += 2;
  load(spec, "cpu");
}

void Loaded::load(const Spec &spec, const char *device) {
  kern_module *loaded = nullptr;
  must(tryLoad(spec, device, &loaded));
  module.reset(loaded);
}

kern_status Loaded::launch(const std::vector<int64_t> &extents, const std::vector<kern_argument> &arguments) const {
  return kern_launch(stream.get(), module.get(), 0, extents.data(), extents.size(), arguments.data(), arguments.size());
}

void Loaded::capturePrints() {
  kern_stream_set_printer(
      stream.get(),
      [](const char *text, size_t size, void *context) { static_cast<std::string *>(context)->append(text, size); },
      &printed);
}

void failAt(const uint64_t *words, uint32_t site, std::initializer_list<uint64_t> values) {
  if (std::atomic_ref(reinterpret_cast<StreamStatus *>(words[kStatusWord])->failed).exchange(1) != 0)
    return;
  auto &record = *reinterpret_cast<ErrorRecord *>(words[kRecordWord]);
  record.site = words[kTagWord] + site;
  std::ranges::copy(values, record.values);
}

void printAt(const uint64_t *words, uint32_t site, std::initializer_list<uint64_t> values) {
  auto &log = *reinterpret_cast<PrintLog *>(words[kLogWord]);
  size_t length = 1 + values.size();
  size_t start = std::atomic_ref(reinterpret_cast<StreamStatus *>(words[kStatusWord])->logWords).fetch_add(length);
  if (start + length > kLogCapacity) {
    std::atomic_ref(log.overflowed) = 1;
    return;
  }
  log.words[start] = words[kTagWord] + site;
  std::ranges::copy(values, log.words + start + 1);
}

bool inChild(const std::function<bool()> &body) {
  pid_t child = fork();
  if (child == 0) {
    alarm(60); // A deadlock fails the test instead of hanging it.
    try {
      _exit(body() ? 0 : 1);
    } catch (...) {
      _exit(1);
    }
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

} // namespace kern::test
