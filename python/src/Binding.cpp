// Runs a binding's fetches and guards. This is most of a hot launch, so it calls no Python but users' properties and
// foreign arrays.
#include "Binding.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace kern::python {

uint64_t bindingEpoch = 0;
PyObject *missing = nullptr;

namespace {

using Op = Step::Op;

/// Whether the weak reference leads to `object`; it leads to None once it is dead.
bool refersTo(nb::handle reference, PyObject *object) {
#if PY_VERSION_HEX >= 0x030D0000
  PyObject *target = nullptr;
  PyWeakref_GetRef(reference.ptr(), &target);
  Py_XDECREF(target);
  return object == (target ? target : Py_None);
#else
  return PyWeakref_GET_OBJECT(reference.ptr()) == object;
#endif
}

bool sameBits(double left, double right) { return std::bit_cast<uint64_t>(left) == std::bit_cast<uint64_t>(right); }

bool sameDtype(PyArray_Descr *left, PyArray_Descr *right) {
  return PyArray_EquivTypes(left, right) && (!isElementType(left) || sameElementType(left, right));
}

bool sameScalar(PyObject *left, PyObject *right) {
  nb::object one = own(PyArray_FromScalar(left, nullptr));
  nb::object other = own(PyArray_FromScalar(right, nullptr));
  PyArrayObject *first = AnyArray(one.ptr()).layout;
  PyArrayObject *second = AnyArray(other.ptr()).layout;
  if (!sameDtype(PyArray_DESCR(first), PyArray_DESCR(second)))
    return false;
  // A struct's padding may hold anything, so its fields are compared one by one.
  if (PyDataType_HASFIELDS(PyArray_DESCR(first)) && isElementType(PyArray_DESCR(first)))
    return std::ranges::all_of(leavesOf(PyArray_DESCR(first)), [&](const Leaf &leaf) {
      return std::memcmp(PyArray_BYTES(first) + leaf.offset, PyArray_BYTES(second) + leaf.offset, leaf.size) == 0;
    });
  return std::memcmp(PyArray_DATA(first), PyArray_DATA(second), PyArray_ITEMSIZE(first)) == 0;
}

/// Unlike ==, this tells 1 from True and 0.0 from -0.0, and finds a NaN equal to itself.
bool sameValue(PyObject *left, PyObject *right) {
  if (left == right)
    return true;
  if (Py_TYPE(left) != Py_TYPE(right))
    return false;
  if (PyFloat_Check(left))
    return sameBits(PyFloat_AS_DOUBLE(left), PyFloat_AS_DOUBLE(right));
  if (PyLong_Check(left) || PyUnicode_Check(left) || PyBytes_Check(left))
    return nb::handle(left).equal(nb::handle(right));
  if (PyTuple_Check(left)) {
    Py_ssize_t size = PyTuple_GET_SIZE(left);
    bool same = size == PyTuple_GET_SIZE(right);
    for (Py_ssize_t index = 0; same && index < size; ++index)
      same = sameValue(PyTuple_GET_ITEM(left, index), PyTuple_GET_ITEM(right, index));
    return same;
  }
  if (PyComplex_Check(left))
    return sameBits(PyComplex_RealAsDouble(left), PyComplex_RealAsDouble(right)) &&
           sameBits(PyComplex_ImagAsDouble(left), PyComplex_ImagAsDouble(right));
  if (PyRange_Check(left)) // All empty ranges are equal.
    return nb::repr(left).equal(nb::repr(right));
  if (PyArray_DescrCheck(left))
    return sameDtype(asDtype(left), asDtype(right));
  return PyArray_IsScalar(left, Generic) && sameScalar(left, right);
}

nb::object orMissing(PyObject *borrowed) { return nb::borrow(borrowed ? borrowed : missing); }

/// Whoever makes the next binding meets the same exception, and reports it with its place.
nb::object ignoreError() {
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception))
    throw nb::python_error();
  PyErr_Clear();
  return nb::borrow(missing);
}

nb::object fetchAttribute(PyObject *source, const Step &step) {
  auto orNone = [](PyObject *value) { return nb::borrow(value ? value : Py_None); };
  if (step.op != Op::Attribute && PyFunction_Check(source)) {
    if (step.op == Op::Code)
      return nb::borrow(PyFunction_GET_CODE(source));
    if (step.op == Op::Globals)
      return nb::borrow(PyFunction_GET_GLOBALS(source));
    return orNone(step.op == Op::Defaults ? PyFunction_GET_DEFAULTS(source) : PyFunction_GET_KW_DEFAULTS(source));
  }
  if (source == missing)
    return nb::borrow(missing);
  PyObject *value = parkAtShutdown([&] { return PyObject_GetAttr(source, step.operand.ptr()); });
  return value ? nb::steal(value) : ignoreError();
}

/// Null if there is no such item.
PyObject *itemOf(PyObject *sequence, size_t index) {
  bool has = sequence && (PyTuple_Check(sequence) || PyList_Check(sequence)) &&
             index < static_cast<size_t>(PySequence_Fast_GET_SIZE(sequence));
  return has ? PySequence_Fast_GET_ITEM(sequence, index) : nullptr;
}

nb::object fetch(const Step &step, const Call &call, const Registers &registers) {
  if (step.op == Op::Argument)
    return nb::borrow(call.values[step.number]);
  if (step.op == Op::Kernel)
    return nb::borrow(call.kernel);
  if (step.op == Op::Fixed)
    return step.operand;
  PyObject *source = registers[step.source].ptr();
  switch (step.op) {
  case Op::Item:
    return orMissing(itemOf(source, step.number));
  case Op::Entry: {
    PyObject *value = PyDict_Check(source) ? PyDict_GetItemWithError(source, step.operand.ptr()) : nullptr;
    return value ? nb::borrow(value) : ignoreError();
  }
  case Op::Cell: {
    PyObject *cell = PyFunction_Check(source) ? itemOf(PyFunction_GET_CLOSURE(source), step.number) : nullptr;
    return orMissing(cell ? PyCell_GET(cell) : nullptr);
  }
  case Op::Import: {
    PyObject *array = parkAtShutdown([&] {
      return PyObject_CallFunctionObjArgs(step.operand.ptr(), source, call.stream ? call.stream : Py_None, nullptr);
    });
    return array ? nb::steal(array) : ignoreError();
  }
  case Op::TypeOf:
    return nb::borrow(nb::handle(source).type());
  default:
    return fetchAttribute(source, step);
  }
}

/// The length of a class is the number of its own attributes.
bool hasLength(PyObject *value, Py_ssize_t length) {
  if (PyType_Check(value) && PyType_HasFeature(reinterpret_cast<PyTypeObject *>(value), Py_TPFLAGS_HEAPTYPE))
    value = reinterpret_cast<PyTypeObject *>(value)->tp_dict;
  if (PyDict_Check(value))
    return PyDict_GET_SIZE(value) == length;
  return (PyTuple_Check(value) || PyList_Check(value)) && PySequence_Fast_GET_SIZE(value) == length;
}

bool passes(const Step &step, const Binding &binding, const Registers &registers) {
  PyObject *value = registers[step.source].ptr();
  switch (step.op) {
  case Op::Same:
    return value == step.operand.ptr();
  case Op::SameWeakly:
    return value != Py_None && refersTo(step.operand, value);
  case Op::NotSame:
    return value != step.operand.ptr();
  case Op::Alias:
    return value == registers[step.number].ptr();
  case Op::Distinct:
    return value != registers[step.number].ptr();
  case Op::Equal:
    return sameValue(value, step.operand.ptr());
  case Op::Length:
    return hasLength(value, step.number);
  case Op::Array: {
    AnyArray array(value);
    return array.layout && binding.arrayClasses[step.number].holds(array.layout);
  }
  default:
    return PyArray_IsScalar(value, Void) &&
           sameElementType(reinterpret_cast<PyArray_Descr *>(reinterpret_cast<PyVoidScalarObject *>(value)->descr),
                           asDtype(step.operand));
  }
}

bool hasShape(const Binding &binding, const Call &call) {
  return call.extents.rank == binding.rank && call.group == binding.group &&
         call.values.size() == binding.positionalCount + call.keywords.size() &&
         std::ranges::equal(call.keywords, binding.keywords,
                            [](PyObject *given, const nb::object &wanted) { return sameValue(given, wanted.ptr()); });
}

/// A launch runs where its device arrays are, else on its stream's device, else on the current one.
bool runsOn(const Device &device, const Binding &binding, const Call &call, const Registers &registers) {
  bool decided = call.stream;
  if (call.stream && &nb::inst_ptr<Stream>(call.stream)->device != &device)
    return false;
  for (const Emit &emit : binding.emits) {
    if (emit.kind != Emit::Kind::View)
      continue;
    const Device *home = AnyArray(registers[emit.source].ptr()).device;
    if (home && home != &device)
      return false;
    decided |= home != nullptr;
  }
  return decided || &currentDevice() == &device;
}

} // namespace

size_t Binding::run(const Call &call, Registers &registers) const {
  registers.clear();
  registers.reserve(registerCount);
  for (const Step &step : steps) {
    if (step.op < Op::Same)
      registers.push_back(fetch(step, call, registers));
    else if (!passes(step, *this, registers))
      return &step - steps.data();
  }
  return steps.size();
}

bool Binding::accepts(const Call &call, Registers &registers) const {
  return module.is_valid() && epoch == bindingEpoch && hasShape(*this, call) && run(call, registers) == steps.size() &&
         (isAnswer || runsOn(nb::inst_ptr<Module>(module)->device, *this, call, registers));
}

bool Binding::isDead() const {
  return epoch != bindingEpoch || std::ranges::any_of(steps, [](const Step &step) {
           return step.op == Op::SameWeakly && refersTo(step.operand, Py_None);
         });
}

} // namespace kern::python
