// The OpenCL driver: finds the devices of every platform, and describes them.
#include "OpenCLCode.h"
#include "OpenCLMemory.h"
#include "OpenCLQueue.h"
#include "kern/Runtime/Error.h"

#include <algorithm>
#include <cstdlib>
#include <pthread.h>

namespace kern::runtime {
namespace opencl {
namespace {

class Survey {
public:
  Survey(const Api &api, cl_platform_id platform, cl_device_id device) : api(api), platform(platform), device(device) {}

  template <typename Value>
  [[nodiscard]] Value read(cl_device_info name) const {
    Value value{};
    check(api.clGetDeviceInfo(device, name, sizeof(value), &value, nullptr), "describe it");
    return value;
  }
  [[nodiscard]] std::string text(cl_device_info name) const {
    return readText([&](auto... rest) { return api.clGetDeviceInfo(device, name, rest...); });
  }

  /// Throws the reason why kern cannot use the device, if there is one.
  void checkUsable() const {
    auto require = [](bool holds, const char *otherwise) {
      if (!holds)
        fail(KERN_ERROR_DEVICE, otherwise);
    };
    require(version >= "OpenCL 1.2" && language >= "OpenCL C 1.2", "it is older than OpenCL 1.2");
    require(read<cl_bool>(CL_DEVICE_AVAILABLE), "it is not available");
    require(read<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE), "it has no compiler");
    require(read<cl_bool>(CL_DEVICE_ENDIAN_LITTLE), "it is big-endian");
    require(text(CL_DEVICE_PROFILE) == "FULL_PROFILE" || has("cles_khr_int64"), "it has no 64-bit integers");
  }

  [[nodiscard]] Properties properties() const {
    std::vector<size_t> shape(std::max<cl_uint>(read<cl_uint>(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 3), 1);
    check(api.clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, shape.size() * sizeof(size_t), shape.data(),
                              nullptr),
          "describe it");
    // A device of OpenCL 3.0 names the latest language of which it has every part, and takes 3.0 whatever that is.
    const char *laterLanguage = version >= "OpenCL 3.0"      ? " -cl-std=CL3.0"
                                : language >= "OpenCL C 2.0" ? " -cl-std=CL2.0"
                                                             : "";
    return {.platform = platform,
            .device = device,
            .isCpu = (read<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0,
            .maxGroupShape = {shape[0], shape[1], shape[2]},
            .memoryBytes = read<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE),
            .maxBufferBytes = read<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
            .laterLanguage = laterLanguage,
            .createFromSpirv = findSpirvEntry()};
  }

  [[nodiscard]] DeviceTraits traits(const Properties &properties) const {
    DeviceTraits traits{.features = {"i8", "i16"},
                        .maxGroupSize = static_cast<unsigned>(
                            std::min(read<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), properties.maxGroupShape[0])),
                        .sharedBytes = read<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE)};
    // Of f64, OpenCL demands all that it leaves open for f32.
    auto single = read<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
    auto floats = [&](cl_device_fp_config flags) { return (single & flags) == flags; };
    for (auto [feature, isThere] : std::initializer_list<std::pair<const char *, bool>>{
             {"f64", has("cl_khr_fp64")},
             {"i64_atomics", has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics")},
             {"subnormals", floats(CL_FP_DENORM)},
             {"float_controls", floats(CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST)},
             {"fma", floats(CL_FP_FMA)},
             {"exact_division", floats(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)},
             {"spirv", properties.createFromSpirv != nullptr}})
      if (isThere)
        traits.features.emplace_back(feature);
    return traits;
  }

private:
  [[nodiscard]] bool has(std::string_view extension) const {
    return extensions.find(concat(" ", extension, " ")) != std::string::npos;
  }

  /// Null unless the device takes the compiler's SPIR-V, which is of version 1.0 and has 64-bit addresses.
  [[nodiscard]] decltype(Api::clCreateProgramWithIL) findSpirvEntry() const {
    bool isCore = version >= "OpenCL 2.1" && api.clCreateProgramWithIL != nullptr;
    if ((!isCore && !has("cl_khr_il_program")) || read<cl_uint>(CL_DEVICE_ADDRESS_BITS) != 64 ||
        text(CL_DEVICE_IL_VERSION).find("SPIR-V_1.") == std::string::npos)
      return nullptr;
    return isCore ? api.clCreateProgramWithIL
                  : reinterpret_cast<clCreateProgramWithILKHR_fn>(
                        api.clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR"));
  }

  const Api &api;
  cl_platform_id platform;
  cl_device_id device;
  /// Both start with their number, of one digit each side of the point, so they compare as text.
  std::string version = text(CL_DEVICE_VERSION);
  std::string language = text(CL_DEVICE_OPENCL_C_VERSION);
  std::string extensions = concat(" ", text(CL_DEVICE_EXTENSIONS), " ");
};

class OpenCLBackend : public Backend {
public:
  OpenCLBackend(const Api &api, const Survey &survey) : context(api, survey.properties()) {
    model = survey.text(CL_DEVICE_NAME);
    target = describeDevice("opencl", survey.traits(context.properties));
    computeUnits = survey.read<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
    // A simulator may claim every type.
    isGpu = (survey.read<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0 && !context.properties.isCpu;
    mapsMemory = false;
    // PoCL 7.0 and 7.1 would repeat a load where its value is used, even if the memory has changed by then. They read
    // this setting as they compile, and no build option does the same.
    if (survey.text(CL_DEVICE_VERSION).find(" PoCL") != std::string::npos)
      setenv("POCL_PREGION_VALUE_REMAT", "0", /*replace=*/1);
  }

  std::unique_ptr<Memory> allocate(size_t size, Placement placement) override {
    return opencl::allocate(context, size, placement);
  }
  std::unique_ptr<Code> load(const Artifact &artifact) override {
    return std::make_unique<Program>(context, target, artifact);
  }
  std::unique_ptr<Queue> createQueue() override { return opencl::createQueue(context); }
  void finish() noexcept override { context.drain(); }
  /// OpenCL does not say what others hold.
  Capacity capacity() override {
    return {context.properties.memoryBytes - context.bufferBytes, context.properties.memoryBytes};
  }

private:
  Context context;
};

/// While it lives, new threads get large stacks. PoCL starts its workers as it lists its devices, and a worker keeps
/// the local arrays of a whole group on its stack: up to 16 MiB, where 8 are usual.
class LargeStacks {
public:
  LargeStacks() {
    pthread_getattr_default_np(&attributes);
    pthread_attr_getstacksize(&attributes, &usual);
    setSize(std::max<size_t>(usual, 64 << 20));
  }
  LargeStacks(const LargeStacks &) = delete;
  LargeStacks &operator=(const LargeStacks &) = delete;
  ~LargeStacks() {
    setSize(usual);
    pthread_attr_destroy(&attributes);
  }

private:
  void setSize(size_t size) {
    pthread_attr_setstacksize(&attributes, size);
    pthread_setattr_default_np(&attributes);
  }

  pthread_attr_t attributes{};
  size_t usual = 0;
};

/// The answer to `query(count, items, &needed)`. Empty if it fails, as it does if there is nothing to list.
template <typename Item, typename Query>
std::vector<Item> readList(const Query &query) {
  cl_uint count = 0;
  if (query(0, nullptr, &count) != CL_SUCCESS || count == 0)
    return {};
  std::vector<Item> items(count);
  return query(count, items.data(), nullptr) == CL_SUCCESS ? items : std::vector<Item>();
}

} // namespace
} // namespace opencl

Backends findOpenCLDevices() {
  using namespace opencl;
  LargeStacks stacks;
  Api api = Api::load();
  std::vector platforms = readList<cl_platform_id>(api.clGetPlatformIDs);
  if (platforms.empty())
    fail(KERN_ERROR_DEVICE, "the OpenCL loader finds no driver");
  Backends devices;
  std::string reasons;
  for (cl_platform_id platform : platforms) {
    auto list = [&](auto... rest) { return api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, rest...); };
    for (cl_device_id device : readList<cl_device_id>(list)) {
      Survey survey(api, platform, device);
      try {
        survey.checkUsable();
        auto backend = std::make_unique<OpenCLBackend>(api, survey);
        auto place = backend->isGpu ? std::ranges::partition_point(devices, &Backend::isGpu) : devices.end();
        devices.insert(place, std::move(backend));
      } catch (const Error &error) {
        reasons +=
            concat(reasons.empty() ? "" : "; ", "kern cannot use ", survey.text(CL_DEVICE_NAME), ": ", error.what());
      }
    }
  }
  if (devices.empty())
    fail(KERN_ERROR_DEVICE, reasons.empty() ? "the OpenCL drivers find no device" : reasons);
  return devices;
}

} // namespace kern::runtime
