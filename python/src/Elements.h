// NumPy's dtypes as kern's element types, and its scalars as arguments.
#pragma once

#include "Support.h"

#include <optional>
#include <vector>

namespace kern::python {

/// None if the dtype is neither one of kern's numbers nor structured.
std::optional<kern_scalar> scalarOf(PyArray_Descr *dtype);

/// Whether the dtype is such a number, or a struct of only such numbers.
bool isElementType(PyArray_Descr *dtype);

/// Whether every number in it has the machine's byte order.
bool isNative(PyArray_Descr *dtype);

/// The same element type in the machine's byte order.
nb::object toNative(PyArray_Descr *dtype);

/// Whether two element types differ in byte order at most. Unlike NumPy's ==, this tells struct classes apart.
bool sameElementType(PyArray_Descr *left, PyArray_Descr *right);

/// The natural alignment, by the dialect's rule.
size_t alignmentOf(PyArray_Descr *dtype);

/// A number within an element.
struct Leaf {
  size_t offset; ///< In bytes.
  size_t size;   ///< In bytes.
  kern_scalar scalar;
};

/// Depth first.
std::vector<Leaf> leavesOf(PyArray_Descr *dtype);

/// `bytes` need no alignment.
kern_argument readNumber(const char *bytes, kern_scalar scalar);

inline PyArray_Descr *asDtype(nb::handle dtype) { return reinterpret_cast<PyArray_Descr *>(dtype.ptr()); }
inline nb::handle asObject(PyArray_Descr *dtype) { return reinterpret_cast<PyObject *>(dtype); }

} // namespace kern::python
