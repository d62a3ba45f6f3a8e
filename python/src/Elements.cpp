// Walks dtypes. A launch does so only for a dtype other than the very object that its binding holds.
#include "Elements.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

namespace kern::python {
namespace {

struct Field {
  PyObject *name;
  PyArray_Descr *dtype;
  size_t offset;
};

size_t fieldCount(PyArray_Descr *dtype) { return PyTuple_GET_SIZE(PyDataType_NAMES(dtype)); }

Field fieldAt(PyArray_Descr *dtype, size_t index) {
  PyObject *name = PyTuple_GET_ITEM(PyDataType_NAMES(dtype), index);
  PyObject *entry = PyDict_GetItem(PyDataType_FIELDS(dtype), name);
  return {name, asDtype(PyTuple_GET_ITEM(entry, 0)), PyLong_AsSize_t(PyTuple_GET_ITEM(entry, 1))};
}

bool isStruct(PyArray_Descr *dtype) { return dtype->type_num == NPY_VOID && PyDataType_HASFIELDS(dtype); }

/// Whether `test` holds for each type within `dtype` that is neither a struct nor a fixed array.
template <typename Test>
bool allLeaves(PyArray_Descr *dtype, const Test &test) {
  if (PyDataType_HASSUBARRAY(dtype))
    return allLeaves(PyDataType_SUBARRAY(dtype)->base, test);
  if (!isStruct(dtype))
    return test(dtype);
  for (size_t index = 0; index < fieldCount(dtype); ++index)
    if (!allLeaves(fieldAt(dtype, index).dtype, test))
      return false;
  return true;
}

void appendLeaves(PyArray_Descr *dtype, size_t offset, std::vector<Leaf> &leaves) {
  if (PyDataType_HASSUBARRAY(dtype)) {
    PyArray_Descr *item = PyDataType_SUBARRAY(dtype)->base;
    for (npy_intp at = 0; at < PyDataType_ELSIZE(dtype); at += PyDataType_ELSIZE(item))
      appendLeaves(item, offset + at, leaves);
  } else if (isStruct(dtype)) {
    for (size_t index = 0; index < fieldCount(dtype); ++index) {
      Field field = fieldAt(dtype, index);
      appendLeaves(field.dtype, offset + field.offset, leaves);
    }
  } else {
    leaves.push_back({offset, static_cast<size_t>(PyDataType_ELSIZE(dtype)), scalarOf(dtype).value()});
  }
}

template <typename Number>
kern_argument read(const char *bytes) {
  Number value;
  std::memcpy(&value, bytes, sizeof(value));
  if constexpr (!std::is_integral_v<Number>)
    return {KERN_ARGUMENT_FLOAT, {.f64 = static_cast<double>(value)}};
  else if constexpr (std::is_signed_v<Number>)
    return {KERN_ARGUMENT_SIGNED, {.i64 = int64_t{value}}};
  else
    return {KERN_ARGUMENT_UNSIGNED, {.u64 = value}};
}

} // namespace

std::optional<kern_scalar> scalarOf(PyArray_Descr *dtype) {
  int type = dtype->type_num;
  auto ofWidth = [&](kern_scalar narrowest) {
    return static_cast<kern_scalar>(narrowest + std::countr_zero(static_cast<size_t>(PyDataType_ELSIZE(dtype))));
  };
  if (PyTypeNum_ISSIGNED(type))
    return ofWidth(KERN_I8);
  if (PyTypeNum_ISUNSIGNED(type))
    return ofWidth(KERN_U8);
  switch (type) {
  case NPY_BOOL:
    return KERN_BOOL;
  case NPY_HALF:
    return KERN_F16;
  case NPY_FLOAT:
    return KERN_F32;
  case NPY_DOUBLE:
    return KERN_F64;
  default:
    return isStruct(dtype) ? std::optional(KERN_RECORD) : std::nullopt;
  }
}

bool isElementType(PyArray_Descr *dtype) {
  return scalarOf(dtype) && PyDataType_ELSIZE(dtype) > 0 &&
         allLeaves(dtype, [](PyArray_Descr *leaf) { return scalarOf(leaf).has_value(); });
}

bool isNative(PyArray_Descr *dtype) {
  return allLeaves(dtype, [](PyArray_Descr *leaf) { return PyArray_ISNBO(leaf->byteorder); });
}

nb::object toNative(PyArray_Descr *dtype) {
  return isNative(dtype) ? nb::borrow(asObject(dtype)) : own(PyArray_DescrNewByteorder(dtype, NPY_NATIVE));
}

bool sameElementType(PyArray_Descr *left, PyArray_Descr *right) {
  if (left == right)
    return true;
  if (PyDataType_ELSIZE(left) != PyDataType_ELSIZE(right))
    return false;
  if (PyDataType_HASSUBARRAY(left) && PyDataType_HASSUBARRAY(right)) {
    const PyArray_ArrayDescr &one = *PyDataType_SUBARRAY(left);
    const PyArray_ArrayDescr &other = *PyDataType_SUBARRAY(right);
    return nb::handle(one.shape).equal(nb::handle(other.shape)) && sameElementType(one.base, other.base);
  }
  if (!isStruct(left) || !isStruct(right))
    return scalarOf(left) && scalarOf(left) == scalarOf(right);
  if (left->typeobj != right->typeobj || fieldCount(left) != fieldCount(right))
    return false;
  for (size_t index = 0; index < fieldCount(left); ++index) {
    Field one = fieldAt(left, index);
    Field other = fieldAt(right, index);
    if (one.offset != other.offset || PyUnicode_Compare(one.name, other.name) != 0 ||
        !sameElementType(one.dtype, other.dtype))
      return false;
  }
  return true;
}

size_t alignmentOf(PyArray_Descr *dtype) {
  size_t widest = 1;
  if (PyDataType_HASSUBARRAY(dtype))
    return alignmentOf(PyDataType_SUBARRAY(dtype)->base);
  size_t size = PyDataType_ELSIZE(dtype);
  if (!isStruct(dtype))
    return size;
  for (size_t index = 0; index < fieldCount(dtype); ++index)
    widest = std::max(widest, alignmentOf(fieldAt(dtype, index).dtype));
  return std::gcd(widest, size);
}

std::vector<Leaf> leavesOf(PyArray_Descr *dtype) {
  std::vector<Leaf> leaves;
  appendLeaves(dtype, 0, leaves);
  return leaves;
}

kern_argument readNumber(const char *bytes, kern_scalar scalar) {
  static constexpr kern_argument (*kReaders[])(const char *) = {
      read<int8_t>,   read<int16_t>,  read<int32_t>,  read<int64_t>, read<uint8_t>, read<uint16_t>,
      read<uint32_t>, read<uint64_t>, read<_Float16>, read<float>,   read<double>};
  if (scalar == KERN_BOOL)
    return {KERN_ARGUMENT_UNSIGNED, {.u64 = *bytes != 0 ? 1U : 0U}};
  return kReaders[scalar - KERN_I8](bytes);
}

} // namespace kern::python
