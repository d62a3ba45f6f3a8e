// The CPU driver. Its memory is the host's, and its queues finish each piece of work before they return.
#include "CpuLaunch.h"
#include "kern/Runtime/Cache.h"
#include "kern/Runtime/Error.h"

#include <charconv>
#include <chrono>
#include <cpuid.h>
#include <cstring>
#include <dlfcn.h>
#include <filesystem>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kern::runtime {
namespace {

constexpr size_t kAlignment = 128;
constexpr size_t kHugePage = 2 << 20;
constexpr unsigned kMaxThreads = 4096;

size_t roundUp(size_t value, size_t step) { return (value + step - 1) / step * step; }

class CpuMemory : public Memory {
public:
  CpuMemory(size_t size, Placement placement) {
    if (size < kHugePage) {
      address = std::aligned_alloc(kAlignment, roundUp(size, kAlignment));
      if (address && placement == Placement::Mapped)
        std::memset(address, 0, size);
    } else if (size <= PTRDIFF_MAX) {
      map(roundUp(size, kHugePage), /*huge=*/placement == Placement::Device);
    }
    if (!address)
      fail(KERN_ERROR_OUT_OF_MEMORY, "out of memory: the CPU cannot allocate ", size, " bytes");
    host = address;
  }

  ~CpuMemory() override {
    if (mapping.empty())
      std::free(address);
    else
      munmap(mapping.data(), mapping.size());
  }

private:
  /// Fresh pages are zero, and cost nothing until they are touched. Huge ones need an aligned range.
  void map(size_t size, bool huge) {
    void *start = mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
      return;
    mapping = {static_cast<char *>(start), size + kHugePage};
    address = mapping.data() + -reinterpret_cast<uintptr_t>(start) % kHugePage;
    zeroed = true;
    if (huge)
      madvise(address, size, MADV_HUGEPAGE);
  }

  std::span<char> mapping;
};

[[noreturn]] void failToLoad(const char *call) {
  std::string reason = std::generic_category().message(errno);
  fail(KERN_ERROR_DEVICE, "cannot load CPU code: ", call, " failed: ", reason);
}

/// dlopen answers a path that it has seen with the old library, and descriptor numbers come round again. So the path
/// spells out the file's inode, in steps that lead nowhere. It names the process by number, for debuggers.
std::string uniquePath(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0)
    failToLoad("fstat");
  std::error_code error;
  std::string path = std::filesystem::canonical("/proc/self/fd", error).string() + "/";
  if (error)
    fail(KERN_ERROR_DEVICE, "cannot load CPU code without /proc: ", error.message());
  for (auto bits = status.st_ino; bits != 0; bits /= 2)
    path += bits % 2 != 0 ? "./" : "/";
  return concat(path, descriptor);
}

/// perf reads symbols and lines from files, after the process has ended. It sets the second variable for its children.
bool wantsCodeInFiles() {
  const char *asked = std::getenv("KERN_KEEP_CODE");
  return asked ? asked == std::string_view("1") : std::getenv("PERF_BUILDID_DIR") != nullptr;
}

/// Null if the cache cannot hold it, or its folder may not hold code.
void *openFromFile(std::span<const uint8_t> image) {
  try {
    return dlopen(keepCodeInCache({reinterpret_cast<const char *>(image.data()), image.size()}).c_str(),
                  RTLD_NOW | RTLD_LOCAL);
  } catch (const std::runtime_error &) {
    return nullptr;
  }
}

void *openLibrary(std::span<const uint8_t> image) {
  // Without AVX2, code calls these for f16 and for fma. It names no library, so they must be in the global scope.
  [[maybe_unused]] static const std::array kSupport = {dlopen("libm.so.6", RTLD_LAZY | RTLD_GLOBAL),
                                                       dlopen("libgcc_s.so.1", RTLD_LAZY | RTLD_GLOBAL)};
  if (void *library = wantsCodeInFiles() ? openFromFile(image) : nullptr)
    return library;
  struct File {
    int descriptor = memfd_create("kern", MFD_CLOEXEC);
    ~File() {
      if (descriptor >= 0)
        close(descriptor);
    }
  } file;
  if (file.descriptor < 0)
    failToLoad("memfd_create");
  while (!image.empty()) {
    ssize_t written = write(file.descriptor, image.data(), image.size());
    if (written < 0 && errno != EINTR)
      failToLoad("write");
    image = image.subspan(std::max<ssize_t>(written, 0));
  }
  std::string path = uniquePath(file.descriptor);
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    std::string_view reason = dlerror();
    if (reason.starts_with(path + ": "))
      reason.remove_prefix(path.size() + 2);
    fail(KERN_ERROR_ARTIFACT, "the artifact's code cannot be loaded: ", reason);
  }
  return library;
}

class CpuCode : public Code {
public:
  explicit CpuCode(const Artifact &artifact) : library(openLibrary(artifact.code()), dlclose) {
    for (const Kernel &kernel : artifact.kernels()) {
      void *function = kernel.deferred ? nullptr : dlsym(library.get(), kernel.symbol);
      if (!function && !kernel.deferred)
        fail(KERN_ERROR_ARTIFACT, "the artifact is damaged: its code has no kernel '", kernel.symbol, "'");
      functions.push_back(reinterpret_cast<CpuKernel>(function));
    }
  }

  std::vector<CpuKernel> functions;

private:
  std::unique_ptr<void, int (*)(void *)> library;
};

class CpuEvent : public Event {
public:
  [[nodiscard]] bool done() const override { return true; }
  void wait() const override {}
  [[nodiscard]] double secondsSince(const Event &start) const override {
    return std::chrono::duration<double>(time - static_cast<const CpuEvent &>(start).time).count();
  }

private:
  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
};

class CpuQueue : public Queue {
public:
  explicit CpuQueue(ThreadPool &pool) : pool(pool) {}

  void launch(const Dispatch &dispatch) override {
    runOnCpu(static_cast<const CpuCode &>(dispatch.code).functions[dispatch.kernel.index], dispatch, pool);
  }
  void copyToDevice(void *destination, const void *source, size_t size) override {
    std::memmove(destination, source, size);
  }
  void copyToHost(void *destination, const void *source, size_t size) override {
    std::memmove(destination, source, size);
  }
  void fill(void *destination, std::span<const uint8_t> pattern, size_t count) override {
    auto *bytes = static_cast<uint8_t *>(destination);
    if (pattern.size() == 1) {
      std::memset(bytes, pattern[0], count);
      return;
    }
    // Copies of the start double in length, until they are as long as the cache holds with ease.
    std::memmove(bytes, pattern.data(), pattern.size());
    size_t size = pattern.size() * count;
    for (size_t done = pattern.size(), length = done; done < size; done += length) {
      if (done <= 16 << 10)
        length = done;
      std::memcpy(bytes + done, bytes, std::min(length, size - done));
    }
  }
  std::unique_ptr<Event> record() override { return std::make_unique<CpuEvent>(); }
  void waitFor(const Event &) override {}
  void finish() override {}

private:
  ThreadPool &pool;
};

unsigned countThreads() {
  if (const char *text = std::getenv("KERN_NUM_THREADS"); text && *text) {
    const char *end = text + std::strlen(text);
    unsigned count = 0;
    if (std::from_chars(text, end, count).ptr != end || count < 1 || count > kMaxThreads)
      fail(KERN_ERROR_DEVICE, "KERN_NUM_THREADS must be a number from 1 to ", kMaxThreads, ", but is '", text, "'");
    return count;
  }
  std::array<cpu_set_t, 8> mask{}; // Linux allows 8192 CPUs, and one set holds 1024.
  return sched_getaffinity(0, sizeof(mask), mask.data()) == 0 ? CPU_COUNT_S(sizeof(mask), mask.data()) : 1;
}

std::string findModel() {
  std::array<unsigned, 13> words{};
  for (unsigned leaf = 0; leaf < 3; ++leaf) {
    unsigned *part = &words[size_t{4} * leaf];
    __get_cpuid(0x80000002 + leaf, part, part + 1, part + 2, part + 3);
  }
  std::string model = reinterpret_cast<const char *>(words.data());
  model.erase(model.find_last_not_of(' ') + 1);
  model.erase(0, model.find_first_not_of(' '));
  return model.empty() ? "x86-64" : model;
}

class CpuBackend : public Backend {
public:
  explicit CpuBackend(unsigned threads) : pool(threads) {
    model = findModel();
    target = findTarget("host").value();
    computeUnits = threads;
    sharesHostMemory = true;
  }

  std::unique_ptr<Memory> allocate(size_t size, Placement placement) override {
    return std::make_unique<CpuMemory>(size, placement);
  }
  std::unique_ptr<Code> load(const Artifact &artifact) override { return std::make_unique<CpuCode>(artifact); }
  std::unique_ptr<Queue> createQueue() override { return std::make_unique<CpuQueue>(pool); }

private:
  ThreadPool pool;
};

} // namespace

Backends findCpuDevices() {
  Backends devices;
  devices.push_back(std::make_unique<CpuBackend>(countThreads()));
  return devices;
}

} // namespace kern::runtime
