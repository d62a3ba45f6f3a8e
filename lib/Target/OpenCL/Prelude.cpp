#include "Prelude.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace kern::opencl {

// OpenCL C 1.2 promises no order between groups, and NVIDIA's mem_fence gives none.
constexpr StringLiteral kDeviceFence = R"(static inline void fence_device(void) {
#if defined(__NV_CL_C_VERSION)
  __asm__ volatile("membar.gl;" ::: "memory");
#elif __OPENCL_C_VERSION__ == 200 || (defined(__opencl_c_atomic_order_seq_cst) && defined(__opencl_c_atomic_scope_device))
  atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
#else
  mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
}
)";

// Nor has it an atomic load. In PTX a volatile one is that.
constexpr StringLiteral kAtomicLoad = R"(#if defined(__NV_CL_C_VERSION)
#define LOAD_ATOMICALLY(add, pointer) (*(pointer))
#else
#define LOAD_ATOMICALLY(add, pointer) add(pointer, 0)
#endif
)";

std::string integerName(unsigned width, bool isSigned) {
  return std::string(isSigned ? "" : "u") + (width == 8    ? "char"
                                             : width == 16 ? "short"
                                             : width == 32 ? "int"
                                                           : "long");
}

StringRef spaceName(Space space) {
  switch (space) {
  case Space::Global:
    return "__global";
  case Space::Local:
    return "__private";
  case Space::Constant:
    return "__constant";
  case Space::Shared:
    return "__local";
  }
  llvm_unreachable("unknown space");
}

std::string Prelude::typeName(Type type) {
  if (auto root = dyn_cast<RootType>(type))
    return (spaceName(root.getSpace()) + " uchar *").str();
  if (type.isF64())
    extensions.insert("cl_khr_fp64");
  if (isa<FloatType>(type))
    return type.isF64() ? "double" : "float";
  if (type.isIndex())
    return "size_t";
  return type.isInteger(1) ? "bool" : integerName(type.getIntOrFloatBitWidth());
}

std::string Prelude::access(Type type, StringRef qualifiers, StringRef address, uint64_t alignment) {
  std::string name = typeName(type);
  if (alignment < type.getIntOrFloatBitWidth() / 8) {
    types.insert(formatv("typedef struct __attribute__((packed, may_alias)) {{ {0} value; } packed_{0};\n", name));
    return formatv("(({0} packed_{1} *)({2}))->value", qualifiers, name, address);
  }
  types.insert(formatv("typedef {0} __attribute__((may_alias)) any_{0};\n", name));
  return formatv("*({0} any_{1} *)({2})", qualifiers, name, address);
}

std::string Prelude::table(DenseElementsAttr values) {
  tables.insert(values);
  return formatv("tables.t{0}", llvm::find(tables, values) - tables.begin());
}

std::string Prelude::multiplyAdd(Type type) {
  std::string name = typeName(type);
  // The built-in `mad` may have any accuracy at all.
  helpers.insert(formatv("static inline {0} multiply_add_{0}({0} a, {0} b, {0} c) {{\n"
                         "#pragma OPENCL FP_CONTRACT ON\n"
                         "  return a * b + c;\n"
                         "}\n",
                         name));
  return "multiply_add_" + name;
}

std::string Prelude::fence(Scope scope) {
  if (scope == Scope::Group)
    return "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
  helpers.insert(kDeviceFence.str());
  return "fence_device();";
}

std::string Prelude::atomic(MemAtomicOp op, StringRef pointer, ArrayRef<std::string> values) {
  using enum AtomicAction;
  AtomicAction action = op.getAction();
  bool isWide = op.getType().isInteger(64);
  if (isWide)
    extensions.insert(is_contained({Min, Max, And, Or, Xor}, action) ? "cl_khr_int64_extended_atomics"
                                                                     : "cl_khr_int64_base_atomics");
  StringRef prefix = isWide ? "atom_" : "atomic_";
  if (action == Load) {
    helpers.insert(kAtomicLoad.str());
    return formatv("LOAD_ATOMICALLY({0}add, {1})", prefix, pointer);
  }
  StringRef name = action == CompareExchange               ? "cmpxchg"
                   : action == Exchange || action == Store ? "xchg"
                                                           : stringifyAtomicAction(action);
  return formatv("{0}{1}({2}, {3})", prefix, name, pointer, llvm::join(values, ", "));
}

/// They are one variable, since a driver may count each against its 8 constant arguments. Floats are given by their
/// bits.
void Prelude::printTables(raw_ostream &out) const {
  std::string members;
  std::string contents;
  for (auto [number, table] : enumerate(tables)) {
    auto values = cast<DenseElementsAttr>(table);
    unsigned width = values.getElementType().getIntOrFloatBitWidth();
    members += formatv("  {0} t{1}[{2}];\n", integerName(width), number, std::max<int64_t>(values.size(), 1));
    contents += values.empty() ? "  {0" : "  {";
    values = values.bitcast(IntegerType::get(values.getContext(), width));
    size_t perLine = width == 64 ? 4 : 8;
    for (auto [position, bits] : enumerate(values.getValues<APInt>())) {
      contents += position == 0 ? "" : position % perLine == 0 ? ",\n   " : ", ";
      contents += "0x" + llvm::utohexstr(bits.getZExtValue(), /*LowerCase=*/true, width / 4);
    }
    contents += "},\n";
  }
  out << "\n__constant struct {\n" << members << "} tables = {\n" << contents << "};\n";
}

void Prelude::print(raw_ostream &out) const {
  for (StringRef extension : extensions)
    out << "#pragma OPENCL EXTENSION " << extension << " : enable\n";
  out << "#pragma OPENCL FP_CONTRACT OFF\n" << (types.empty() ? "" : "\n") << llvm::join(types, "");
  for (const std::string &helper : helpers)
    out << "\n" << helper;
  if (!tables.empty())
    printTables(out);
}

} // namespace kern::opencl
