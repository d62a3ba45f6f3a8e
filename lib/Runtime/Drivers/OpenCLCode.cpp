#include "OpenCLCode.h"

#include "kern/Runtime/Error.h"

#include <algorithm>
#include <cstring>

namespace kern::runtime::opencl {
namespace {

/// As the compiler spells it, in both forms of code.
std::string nameInCode(std::string_view symbol) {
  std::string name = "k";
  for (char c : symbol)
    name += c == '$' ? "_S" : std::string(1, c);
  return name;
}

/// A module's capabilities are its first instructions, of two words each.
bool hasCapability(std::string_view spirv, uint32_t capability) {
  constexpr size_t kHeaderBytes = 20;
  constexpr uint32_t kOpCapability = 2 << 16 | 17;
  std::array<uint32_t, 2> words{};
  for (size_t next = kHeaderBytes; next + sizeof(words) <= spirv.size(); next += sizeof(words)) {
    std::memcpy(words.data(), spirv.data() + next, sizeof(words));
    if (words[0] != kOpCapability || words[1] == capability)
      return words[0] == kOpCapability;
  }
  return false;
}

/// A target may allow more than its code uses.
void checkFeatures(std::string_view code, bool isSpirv, const TargetDescription &device) {
  struct Need {
    const char *feature;
    uint32_t capability;
    std::string_view pragma;
  };
  for (Need need : {Need{"f64", 10, "EXTENSION cl_khr_fp64"}, Need{"i64_atomics", 12, "EXTENSION cl_khr_int64"}})
    if (!device.supports(need.feature) &&
        (isSpirv ? hasCapability(code, need.capability) : code.find(need.pragma) != std::string_view::npos))
      fail(KERN_ERROR_ARTIFACT, "the artifact uses ", need.feature, ", which the device (", device.architecture,
           ") lacks");
}

} // namespace

void Program::build(const TargetDescription &device, const Artifact &artifact) {
  Context &context = program.context;
  const Api &api = context.api();
  TargetDescription target = findTarget(artifact.architecture()).value_or(TargetDescription());
  bool isSpirv = target.supports("spirv");
  const char *text = reinterpret_cast<const char *>(artifact.code().data());
  size_t size = artifact.code().size();
  std::string_view code(text, size);
  if (code.empty())
    fail(KERN_ERROR_ARTIFACT, "the artifact is damaged: it has no code");
  checkFeatures(code, isSpirv, device);

  // Without -w, PoCL counts its warnings on stderr.
  std::string options = "-w";
  if (target.supports("exact_division"))
    options += " -cl-fp32-correctly-rounded-divide-sqrt";
  // OpenCL C 1.2 has no fence for a whole device, so the source has one for later versions too.
  if (!isSpirv && code.find("atomic_work_item_fence(") != std::string_view::npos)
    options += context.properties.laterLanguage;

  cl_int result = CL_SUCCESS;
  program.handle = isSpirv ? context.properties.createFromSpirv(context.handle(), text, size, &result)
                           : api.clCreateProgramWithSource(context.handle(), 1, &text, &size, &result);
  cl_device_id id = context.properties.device;
  std::string log;
  if (result == CL_SUCCESS) {
    result = api.clBuildProgram(program.handle, 1, &id, options.c_str(), nullptr, nullptr);
    if (result != CL_SUCCESS)
      log = readText(
          [&](auto... rest) { return api.clGetProgramBuildInfo(program.handle, id, CL_PROGRAM_BUILD_LOG, rest...); });
  }
  if (result == CL_BUILD_PROGRAM_FAILURE || result == CL_INVALID_VALUE || result == CL_INVALID_BINARY)
    fail(KERN_ERROR_ARTIFACT, "the OpenCL driver refused the artifact's ", isSpirv ? "SPIR-V" : "source", ": ",
         describe(result), log.empty() ? "" : "\n", log);
  check(result, "build a program");
}

Program::Program(Context &context, const TargetDescription &device, const Artifact &artifact) : program(context) {
  const Api &api = context.api();
  if (!std::ranges::all_of(artifact.kernels(), &Kernel::deferred))
    build(device, artifact);
  for (const Kernel &kernel : artifact.kernels()) {
    BuiltKernel &built = kernels.emplace_back(context);
    if (kernel.deferred)
      continue;
    cl_int result = CL_SUCCESS;
    built.handle = api.clCreateKernel(program.handle, nameInCode(kernel.symbol).c_str(), &result);
    if (result == CL_INVALID_KERNEL_NAME)
      fail(KERN_ERROR_ARTIFACT, "the artifact is damaged: its code has no kernel '", kernel.symbol, "'");
    check(result, "load a kernel");
    check(api.clGetKernelWorkGroupInfo(built.handle, context.properties.device, CL_KERNEL_WORK_GROUP_SIZE,
                                       sizeof(built.maxGroupSize), &built.maxGroupSize, nullptr),
          "describe a kernel");
  }
}

} // namespace kern::runtime::opencl
