// Writes an artifact as a C header. Users' names reach it only as identifiers.
#include "kern/ABI/Artifact.h"
#include "kern/Compiler/Compiler.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using llvm::StringRef;
using namespace kern;

namespace {

/// Gives identifiers that differ, even for names that differ only in other letters.
class Identifiers {
public:
  std::string make(StringRef prefix, StringRef name) {
    std::string made = prefix.str();
    for (char letter : name)
      if (llvm::isAlnum(letter) || !StringRef(made).ends_with("_"))
        made += llvm::isAlnum(letter) ? letter : '_';
    std::string unique = made;
    for (unsigned number = 2; !taken.insert(unique).second; ++number)
      unique = made + std::to_string(number);
    return unique;
  }

private:
  llvm::StringSet<> taken;
};

struct CType {
  const char *scalar;  ///< Its kern_scalar.
  const char *element; ///< In an array.
  const char *number;  ///< As an argument.
};

constexpr std::array<CType, 13> kCTypes = {{{"BOOL", "bool", "bool"},
                                            {"I8", "int8_t", "int8_t"},
                                            {"I16", "int16_t", "int16_t"},
                                            {"I32", "int32_t", "int32_t"},
                                            {"I64", "int64_t", "int64_t"},
                                            {"U8", "uint8_t", "uint8_t"},
                                            {"U16", "uint16_t", "uint16_t"},
                                            {"U32", "uint32_t", "uint32_t"},
                                            {"U64", "uint64_t", "uint64_t"},
                                            {"F16", "uint16_t", "float"},
                                            {"F32", "float", "float"},
                                            {"F64", "double", "double"},
                                            {"RECORD", "void", "int"}}};

class Launcher {
public:
  Launcher(const format::Entry &entry, size_t number)
      : number(number), rank(entry.rank()), count(entry.parameters()->size()) {
    addArray("extents", llvm::map_to_vector(llvm::seq(rank), [&](unsigned axis) {
               return take("int64_t ", entry.group_shape() ? "groups" : "extent", std::to_string(axis));
             }));
    for (auto [position, parameter] : llvm::enumerate(*entry.parameters()))
      parameter->is_view() ? addView(*parameter, position) : addNumber(*parameter, position);
  }

  [[nodiscard]] std::string write(StringRef name) const {
    return llvm::formatv("static inline kern_status {0}(kern_stream *stream, const kern_module *module{1}) {{\n"
                         "  kern_argument arguments[{2}];\n{3}"
                         "  return kern_launch(stream, module, {4}, extents, {5}, {6}, {7});\n}\n\n",
                         name, parameters, count + 1, statements, number, rank,
                         count == 0 ? "((void)arguments, (kern_argument *)0)" : "arguments", count);
  }

private:
  std::string take(const llvm::Twine &type, StringRef prefix, StringRef name) {
    std::string identifier = names.make(prefix, name);
    parameters += (",\n    " + type + identifier).str();
    return identifier;
  }

  /// C has no empty arrays.
  void addArray(const llvm::Twine &name, llvm::ArrayRef<std::string> items) {
    statements +=
        ("  const int64_t " + name + "[] = {" + llvm::join(items, ", ") + (items.empty() ? "0" : "") + "};\n").str();
  }

  void set(size_t position, StringRef field, const llvm::Twine &value) {
    statements += llvm::formatv("  arguments[{0}].{1} = {2};\n", position, field, value.str());
  }

  static const CType &typeOf(const format::Parameter &parameter) {
    return kCTypes[std::min<size_t>(static_cast<size_t>(parameter.scalar()), kCTypes.size() - 1)];
  }

  void addNumber(const format::Parameter &parameter, size_t position) {
    bool isFloat = parameter.scalar() >= format::Scalar::F16;
    bool isUnsigned = parameter.scalar() == format::Scalar::U64;
    set(position, "kind",
        isFloat      ? "KERN_ARGUMENT_FLOAT"
        : isUnsigned ? "KERN_ARGUMENT_UNSIGNED"
                     : "KERN_ARGUMENT_SIGNED");
    set(position,
        isFloat      ? "as.f64"
        : isUnsigned ? "as.u64"
                     : "as.i64",
        take(typeOf(parameter).number + llvm::Twine(" "), "in_", parameter.name()->string_view()));
  }

  void addView(const format::Parameter &parameter, size_t position) {
    bool isWritten = parameter.written();
    std::string name = take((isWritten ? "" : "const ") + llvm::Twine(typeOf(parameter).element) + " *",
                            isWritten ? "out_" : "in_", parameter.name()->string_view());
    unsigned axes = flatbuffers::VectorLength(parameter.extents());
    auto listed = [&](const flatbuffers::Vector<int64_t> *known, int64_t any, const std::string &word) {
      addArray(word + "s" + llvm::Twine(position), llvm::map_to_vector(llvm::seq(axes), [&](unsigned axis) {
                 int64_t value = axis < flatbuffers::VectorLength(known) ? known->Get(axis) : any;
                 return value == any ? take("int64_t ", name + "_" + word, std::to_string(axis))
                                     : std::to_string(value);
               }));
      return word + "s" + std::to_string(position);
    };
    set(position, "kind", "KERN_ARGUMENT_VIEW");
    set(position, "as.view.address", "(void *)" + name);
    set(position, "as.view.extents", listed(parameter.extents(), -1, "extent"));
    set(position, "as.view.strides",
        parameter.contiguous() ? "NULL" : listed(parameter.strides(), INT64_MIN, "stride"));
    set(position, "as.view.rank", llvm::Twine(axes));
    set(position, "as.view.element_size", std::to_string(parameter.element_size()));
    set(position, "as.view.scalar", llvm::Twine("KERN_") + typeOf(parameter).scalar);
    set(position, "as.view.read_only", isWritten ? "false" : "true");
  }

  size_t number;
  unsigned rank;
  size_t count;
  Identifiers names;
  std::string parameters;
  std::string statements;
};

} // namespace

std::optional<std::string> kern::writeHeader(StringRef artifact, StringRef prefix, std::string &error) {
  if (prefix.empty() || llvm::isDigit(prefix.front()) ||
      !all_of(prefix, [](char c) { return llvm::isAlnum(c) || c == '_'; })) {
    error = "the name '" + prefix.str() + "' is no identifier of C";
    return std::nullopt;
  }
  std::vector<uint64_t> aligned(artifact.size() / sizeof(uint64_t) + 1);
  auto *bytes = reinterpret_cast<uint8_t *>(aligned.data());
  llvm::copy(artifact, bytes);
  const format::Module *module = openArtifact({bytes, artifact.size()}, error);
  if (!module)
    return std::nullopt;

  std::string text = "/* Written by kern-translate. It needs libkern-runtime alone. */\n#pragma once\n\n#include "
                     "<kern-c/runtime.h>\n\n";
  Identifiers names;
  std::string start = prefix.str() + "_";
  std::string loader = names.make(start, "load");
  for (auto [number, entry] : llvm::enumerate(*module->entries()))
    text += Launcher(*entry, number).write(names.make(start, entry->name()->string_view()));
  text += "/* Loads the kernels above, for the best of their targets that suits the device. */\n"
          "static inline kern_status " +
          loader +
          "(kern_device *device, kern_module **module) {\n"
          "  static const unsigned char bytes[] = {";
  for (auto [position, byte] : llvm::enumerate(artifact.bytes()))
    text += (position % 32 == 0 ? "\n" : "") + std::to_string(byte) + ",";
  return text + "};\n"
                "  kern_artifact *artifact = NULL;\n"
                "  kern_status status = kern_artifact_open(bytes, sizeof(bytes), &artifact);\n"
                "  if (status == KERN_OK)\n"
                "    status = kern_module_load(device, artifact, module);\n"
                "  kern_artifact_destroy(artifact);\n"
                "  return status;\n}\n";
}
