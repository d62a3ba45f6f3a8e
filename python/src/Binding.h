// A binding ties one specialization of a kernel to the calls that it suits. It is a straight-line program: fetches
// read Python objects into registers, guards test them, and emits say which of them are the entry's arguments.
#pragma once

#include "Arrays.h"

#include <array>
#include <memory_resource>
#include <span>

namespace kern::python {

inline constexpr size_t kMaxIndexRank = 3;

/// The numbers of one to three axes.
struct Extents {
  size_t rank = 0;
  std::array<int64_t, kMaxIndexRank> sizes{};

  bool operator==(const Extents &) const = default;
};

/// One launch as the caller wrote it, less `stream=`. It borrows everything.
struct Call {
  PyObject *kernel;
  std::span<PyObject *const> values;   ///< The positional arguments, then those with keywords.
  std::span<PyObject *const> keywords; ///< The names of the last values.
  const Extents &extents;
  const Extents &group; ///< Of rank 0 for an index kernel.
  PyObject *stream;     ///< A Stream, or null.
};

/// Owns a reference to each value, which keeps the arguments alive while the launch has let go of the GIL.
using Registers = std::pmr::vector<nb::object>;

struct Step {
  enum class Op : uint8_t {
    // Fetches, each of which fills the next register.
    Argument,
    Kernel,
    Fixed,
    Attribute,
    Code,
    Globals,
    Defaults,
    KeywordDefaults,
    Item,
    Entry,
    Cell,
    TypeOf,
    Import,
    // Guards
    Same,
    SameWeakly,
    NotSame,
    Alias,
    Distinct,
    Equal,
    Length,
    Array,
    Struct,
  };

  Op op;
  size_t source = 0; ///< A register.
  size_t number = 0; ///< An index, a length or another register.
  nb::object operand;
};

struct Emit {
  enum class Kind : uint8_t { View, Number, Fields };

  Kind kind;
  size_t source;            ///< A register.
  size_t arrayClass = 0;    ///< Of a view.
  std::vector<Leaf> leaves; ///< Of a struct.
};

/// _native.pyi describes the functions that build it.
struct Binding {
  /// The index of the step that the call fails, or `steps.size()` if it fails none.
  size_t run(const Call &call, Registers &registers) const;
  /// Whether the call passes every step, has the shape of the one that the binding was made for, and is for its device.
  bool accepts(const Call &call, Registers &registers) const;
  /// Whether no call can pass it any more.
  [[nodiscard]] bool isDead() const;

  size_t positionalCount = 0;
  std::vector<nb::object> keywords;
  size_t rank = 0;
  Extents group;
  uint64_t epoch = 0;

  std::vector<Step> steps;
  size_t registerCount = 0;
  std::vector<ArrayClass> arrayClasses;
  std::vector<Emit> emits;
  bool imports = false;
  size_t argumentCount = 0;
  size_t viewWordCount = 0; ///< The extents and strides of all views.

  nb::object module;     ///< Null until the binding is finished, after which its steps never change.
  bool isAnswer = false; ///< `module` is any object, which the call returns without launching.
  nb::object general;    ///< Gives the module with the general variant. Null if `module` has that.
};

/// Raised whenever bindings must be made anew.
extern uint64_t bindingEpoch;
/// What a fetch gives where there is no such value.
extern PyObject *missing;

/// Launches the binding's module on the values that it has accepted.
void launch(Binding &binding, const Call &call, const Registers &registers);

} // namespace kern::python
