// The ARGs of one run, on their way from files to the device and back.
#pragma once

#include "../../lib/CAPI/OutputFile.h"
#include "Argument.h"
#include "Files.h"
#include "Handles.h"

#include <deque>
#include <span>

namespace kern::run {

class ArgumentList {
public:
  /// Reads every input, and checks that every output could be written.
  explicit ArgumentList(std::span<const std::string> texts);

  /// The type of each, in the dialect.
  [[nodiscard]] std::vector<std::string> types() const;

  /// Moves the arrays to the device. The result points into this list.
  std::vector<kern_argument> upload(kern_device *device, kern_stream *stream);

  /// Writes every output. None is replaced until all have been written.
  void save(kern_stream *stream);

private:
  struct Array {
    std::string input; ///< Empty for zeros.
    ArrayType type;
    std::string data; ///< The input's, until it is uploaded.
    Handle<kern_buffer> buffer{nullptr, kern_buffer_destroy};
  };

  struct Output {
    Output(const Array &array, const std::string &name) : array(array), file(name) {}

    const Array &array;
    OutputFile file;
  };

  Array &addArray(const ArraySource &source);
  void addOutput(const Array &array, const std::string &name);

  std::vector<std::variant<Number, const Array *>> items;
  std::deque<Array> arrays;
  std::deque<Output> outputs;
};

} // namespace kern::run
