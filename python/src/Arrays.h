// Device arrays, and what a specialization depends on in an array of either kind.
#pragma once

#include "Devices.h"
#include "Elements.h"

namespace kern::python {

inline constexpr int kMaxRank = 8;

using Sizes = std::vector<npy_intp>;

struct Array {
  Device &device;
  /// A NumPy array at the device's address, whose base owns the buffer. So NumPy does the arithmetic of views, and a
  /// launch reads both kinds of array alike. Unless the device shares the host's memory it must never reach Python,
  /// which might read its elements.
  nb::object layout;
};

/// A NumPy array over memory that `owner` keeps alive. With no strides it is dense.
nb::object describe(void *address, const Sizes &shape, const npy_intp *strides, nb::handle dtype, nb::handle owner,
                    bool isReadOnly = false);

/// `type` is Array or a subclass.
nb::object makeArray(nb::handle type, Device &device, nb::object layout);

/// A kern array or a NumPy array. It borrows from the object that it was made of.
struct AnyArray {
  /// `layout` is null for any other object, and for a masked array.
  explicit AnyArray(PyObject *object);

  PyArrayObject *layout = nullptr;
  Device *device = nullptr; ///< Null for a NumPy array.
};

enum class Layout : uint8_t { Dense, Rows, Strided };

/// The part of an array that is in the type of a kernel's parameter.
struct ArrayClass {
  ArrayClass() = default;
  /// Raises LaunchError, which begins with `name`, unless a kernel can take the array.
  ArrayClass(nb::handle array, const std::string &name);

  [[nodiscard]] bool holds(PyArrayObject *array) const;

  nb::object dtype;     ///< In the machine's byte order.
  size_t alignment = 1; ///< The natural one.
  kern_scalar scalar = KERN_BOOL;
  int rank = 0;
  Layout layout = Layout::Dense;
  bool aligned = true;
};

} // namespace kern::python
