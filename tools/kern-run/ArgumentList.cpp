// Loads, uploads and saves the arrays of a run.
#include "ArgumentList.h"

#include "Npy.h"

namespace kern::run {
namespace {

bool exists(const std::string &path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

NpyArray readNpy(const std::string &path) {
  std::string bytes = readFile(path);
  try {
    return decodeNpy(std::move(bytes));
  } catch (const Failure &failure) {
    throw Failure(path + ": " + failure.what());
  }
}

} // namespace

ArgumentList::ArgumentList(std::span<const std::string> texts) {
  for (const std::string &text : texts) {
    std::string place = "argument " + std::to_string(items.size() + 1);
    try {
      Argument argument = parseArgument(text, exists);
      if (const auto *number = std::get_if<Number>(&argument)) {
        items.emplace_back(*number);
        continue;
      }
      const auto &source = std::get<ArraySource>(argument);
      const Array &array = addArray(source);
      items.emplace_back(&array);
      if (!source.output.empty())
        addOutput(array, source.output);
    } catch (const Failure &failure) {
      // Most messages about a file name it already.
      bool isNamed = std::string_view(failure.what()).find(text) != std::string_view::npos;
      throw Failure(place + (isNamed ? "" : " (" + quote(text) + ")") + ": " + failure.what());
    }
  }
}

ArgumentList::Array &ArgumentList::addArray(const ArraySource &source) {
  if (source.input.empty())
    return arrays.emplace_back(Array{.type = source.zeros});
  for (Array &array : arrays)
    if (isSameFile(array.input, source.input))
      return array;
  auto [type, data] = readNpy(source.input);
  return arrays.emplace_back(Array{source.input, std::move(type), std::move(data)});
}

static void checkWriting(const OutputFile &file, int error) {
  if (error != 0)
    throw Failure("cannot write " + quote(file.name) + ": " + std::generic_category().message(error));
}

void ArgumentList::addOutput(const Array &array, const std::string &name) {
  Output &added = outputs.emplace_back(array, name);
  checkWriting(added.file, added.file.prepare());
  for (const Output &other : outputs)
    if (&other.array != &array && added.file.collidesWith(other.file))
      throw Failure("two different arrays would be saved as " + quote(name));
}

std::vector<std::string> ArgumentList::types() const {
  std::vector<std::string> types;
  for (const auto &item : items) {
    if (const auto *number = std::get_if<Number>(&item)) {
      types.emplace_back(number->type);
      continue;
    }
    const ArrayType &type = std::get<const Array *>(item)->type;
    std::string text = "!kern.view<";
    for (size_t axis = 0; axis < type.shape.size(); ++axis)
      text += "?x";
    types.push_back(text.append(type.element->spelling) + ">");
  }
  return types;
}

std::vector<kern_argument> ArgumentList::upload(kern_device *device, kern_stream *stream) {
  for (Array &array : arrays) {
    size_t size = array.type.byteCount();
    kern_buffer *buffer = nullptr;
    check(kern_buffer_create(device, size, &buffer));
    array.buffer.reset(buffer);
    void *address = kern_buffer_address(buffer);
    const char zero = 0;
    check(array.input.empty() ? kern_fill(stream, address, &zero, 1, size)
                              : kern_copy_to_device(stream, address, array.data.data(), size));
    std::string().swap(array.data);
  }
  std::vector<kern_argument> arguments;
  for (const auto &item : items) {
    if (const auto *number = std::get_if<Number>(&item)) {
      arguments.push_back(number->value);
      continue;
    }
    const Array &array = *std::get<const Array *>(item);
    kern_view view{.address = kern_buffer_address(array.buffer.get()),
                   .extents = array.type.shape.data(),
                   .rank = array.type.shape.size(),
                   .scalar = array.type.element->scalar};
    arguments.push_back({KERN_ARGUMENT_VIEW, {.view = view}});
  }
  return arguments;
}

void ArgumentList::save(kern_stream *stream) {
  // A pipe may wait for its reader until the user gives up, and no temporary file must exist then.
  for (bool streams : {true, false})
    for (Output &output : outputs) {
      if (output.file.isStream() != streams)
        continue;
      std::string data(output.array.type.byteCount(), '\0');
      check(kern_copy_to_host(stream, data.data(), kern_buffer_address(output.array.buffer.get()), data.size()));
      checkWriting(output.file, output.file.stage({encodeNpyHeader(output.array.type), data}));
    }
  for (Output &output : outputs)
    checkWriting(output.file, output.file.commit());
}

} // namespace kern::run
