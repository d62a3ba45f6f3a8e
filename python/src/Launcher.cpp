// `kernel[extents](arguments)`: reads the extents, finds the binding that suits the call, and asks Python for one if
// there is none. These types use Python's slots and vectorcall directly, which saves most of a launch's overhead.
#include "Binding.h"

#include <structmember.h>

#include <algorithm>

namespace kern::python {
namespace {

constexpr Py_ssize_t kMaxBindings = 512;
/// Another thread may rebind a global, or add a remap rule, while a binding is being made.
constexpr int kMaxAttempts = 8;

struct Launcher {
  PyObject base;
  PyObject *name;
  PyObject *table; ///< A list of finished bindings, the most recently used first. Null before __init__.
  bool grouped;
  bool isProgram; ///< It has no extents, and takes anything in its brackets.
};

/// A kernel with some of its launch given: `object.kernel`, or `kernel[extents]`, which can be called.
struct Partial {
  PyObject base;
  vectorcallfunc call;
  Launcher *launcher;
  PyObject *instance; ///< Null unless the kernel is a method.
  Extents extents;
  Extents group;
};

PyTypeObject *methodType = nullptr;
PyTypeObject *launchType = nullptr;
PyTypeObject *bindingType = nullptr;
PyObject *streamKeyword = nullptr;
uint64_t hitCount = 0;

Launcher &asLauncher(PyObject *object) { return *reinterpret_cast<Launcher *>(object); }
Partial &asPartial(PyObject *object) { return *reinterpret_cast<Partial *>(object); }
std::string nameOf(const Launcher &launcher) {
  return std::string("the kernel `") + nb::str(launcher.name).c_str() + "`";
}

/// Runs the body of a slot, and turns its exceptions into Python's.
template <typename Body>
PyObject *slot(const Body &body) {
  try {
    return body().release().ptr();
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const std::bad_alloc &) {
    PyErr_NoMemory();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  }
  return nullptr;
}

// Extents

int64_t readExtent(const Launcher &launcher, PyObject *value, const char *what, int64_t least) {
  auto refuse = [&](const std::string &reason) {
    refuseLaunch(nameOf(launcher) + " was launched with the " + what + " " + quote(value) + ", which " + reason);
  };
  nb::object whole = PyBool_Check(value) ? nb::object() : nb::steal(PyNumber_Index(value));
  if (!whole.is_valid()) {
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_TypeError))
      throw nb::python_error();
    PyErr_Clear();
    refuse(PyFloat_Check(value) ? "is a float; it must be an integer, so divide with //" : "is no integer");
  }
  int overflow = 0;
  int64_t extent = PyLong_AsLongLongAndOverflow(whole.ptr(), &overflow);
  if (overflow > 0)
    refuse("is 2**63 or more");
  if (extent < least)
    refuse(extent < 0 ? "is negative" : "must be 1 or more");
  return extent;
}

Extents readExtents(const Launcher &launcher, PyObject *value, const char *what, int64_t least) {
  if (!PyTuple_Check(value))
    return {1, {readExtent(launcher, value, what, least)}};
  Extents extents{.rank = static_cast<size_t>(PyTuple_GET_SIZE(value))};
  if (extents.rank < 1 || extents.rank > kMaxIndexRank)
    refuseLaunch(nameOf(launcher) + " was launched with " + std::to_string(extents.rank) + " " + what +
                 "s, but a launch has 1 to 3 axes");
  for (size_t axis = 0; axis < extents.rank; ++axis)
    extents.sizes[axis] = readExtent(launcher, PyTuple_GET_ITEM(value, axis), what, least);
  return extents;
}

// Finding a binding

/// The binding stays alive through `held`, even if Python code that a step calls changes the table.
Binding *findBinding(PyObject *table, const Call &call, Registers &registers, nb::object &held) {
  for (Py_ssize_t index = 0; index < PyList_GET_SIZE(table); ++index) {
    held = nb::borrow(PyList_GET_ITEM(table, index));
    if (!Py_IS_TYPE(held.ptr(), bindingType) || !nb::inst_ptr<Binding>(held)->accepts(call, registers))
      continue;
    PyObject **items = PySequence_Fast_ITEMS(table);
    if (index > 0 && index < PyList_GET_SIZE(table))
      std::rotate(items, items + index, items + index + 1);
    ++hitCount;
    return nb::inst_ptr<Binding>(held);
  }
  return nullptr;
}

void keepBinding(PyObject *table, nb::handle binding) {
  nb::list kept;
  kept.append(binding);
  for (nb::handle other : nb::borrow<nb::list>(table))
    if (kept.size() < kMaxBindings && nb::isinstance<Binding>(other) && !nb::inst_ptr<Binding>(other)->isDead())
      kept.append(other);
  if (PyList_SetSlice(table, 0, PY_SSIZE_T_MAX, kept.ptr()) < 0)
    throw nb::python_error();
}

nb::object askForBinding(const Call &call) {
  size_t positionalCount = call.values.size() - call.keywords.size();
  nb::list positional;
  for (PyObject *value : call.values.first(positionalCount))
    positional.append(nb::handle(value));
  nb::dict named;
  for (size_t index = 0; index < call.keywords.size(); ++index)
    named[nb::handle(call.keywords[index])] = nb::handle(call.values[positionalCount + index]);
  nb::list group;
  for (size_t axis = 0; axis < call.group.rank; ++axis)
    group.append(call.group.sizes[axis]);
  return callPython(nb::getattr(call.kernel, "_bind"), nb::tuple(positional), named, nb::int_(call.extents.rank),
                    call.group.rank == 0 ? nb::none() : nb::object(nb::tuple(group)),
                    nb::handle(call.stream ? call.stream : Py_None));
}

Binding *makeBinding(PyObject *table, const Call &call, Registers &registers, nb::object &held) {
  for (int attempt = 1;; ++attempt) {
    held = askForBinding(call);
    auto &binding = nb::cast<Binding &>(held);
    binding.rank = call.extents.rank;
    binding.group = call.group;
    if (binding.accepts(call, registers)) {
      keepBinding(table, held);
      return &binding;
    }
    if (attempt == kMaxAttempts) {
      bool fits = call.values.size() == binding.positionalCount + binding.keywords.size();
      size_t step = fits ? binding.run(call, registers) : binding.steps.size();
      refuseLaunch(
          "a value that " + nameOf(asLauncher(call.kernel)) + " depends on is different each time it is read" +
          (step < binding.steps.size() ? "; it was last " + quote(registers[binding.steps[step].source]) : ""));
    }
  }
}

// Launching

PyObject *checkStream(const Launcher &launcher, PyObject *stream) {
  if (stream == Py_None)
    return nullptr;
  if (!nb::isinstance<Stream>(stream) || !nb::inst_ready(stream))
    refuseLaunch(nameOf(launcher) + " was launched with stream=" + quote(stream) +
                 ", which is no stream; make one with device.stream()");
  return stream;
}

PyObject *callLaunch(PyObject *object, PyObject *const *arguments, size_t flaggedCount, PyObject *names) {
  return slot([&]() -> nb::object {
    const Partial &self = asPartial(object);
    std::array<std::byte, 4096> space; // Only a launch with dozens of arguments goes on to the heap.
    std::pmr::monotonic_buffer_resource memory(space.data(), space.size());

    size_t count = PyVectorcall_NARGS(flaggedCount);
    Call call{
        .kernel = &self.launcher->base, .values = {arguments, count}, .extents = self.extents, .group = self.group};
    std::pmr::vector<PyObject *> values(&memory);
    std::pmr::vector<PyObject *> keywords(&memory);
    if (self.instance || names) {
      size_t nameCount = names ? PyTuple_GET_SIZE(names) : 0;
      values.reserve(1 + count + nameCount);
      if (self.instance)
        values.push_back(self.instance);
      values.insert(values.end(), arguments, arguments + count);
      for (size_t index = 0; index < nameCount; ++index) {
        PyObject *name = PyTuple_GET_ITEM(names, index);
        if (name == streamKeyword || PyUnicode_Compare(name, streamKeyword) == 0) {
          call.stream = checkStream(*self.launcher, arguments[count + index]);
        } else {
          keywords.push_back(name);
          values.push_back(arguments[count + index]);
        }
      }
      call.values = values;
      call.keywords = keywords;
    }

    Registers registers(&memory);
    nb::object table = nb::borrow(self.launcher->table);
    nb::object held;
    Binding *binding = findBinding(table.ptr(), call, registers, held);
    binding = binding ? binding : makeBinding(table.ptr(), call, registers, held);
    if (binding->isAnswer)
      return binding->module;
    launch(*binding, call, registers);
    return nb::none();
  });
}

nb::object makePartial(PyTypeObject *type, Launcher &launcher, PyObject *instance, const Extents &extents = {},
                       const Extents &group = {}) {
  nb::object result = own(PyObject_GC_New(Partial, type));
  Partial &partial = asPartial(result.ptr());
  partial.call = callLaunch;
  partial.launcher = &asLauncher(Py_NewRef(&launcher.base));
  partial.instance = Py_XNewRef(instance);
  partial.extents = extents;
  partial.group = group;
  PyObject_GC_Track(result.ptr());
  return result;
}

PyObject *subscript(Launcher &launcher, PyObject *instance, PyObject *key) {
  return slot([&] {
    if (!launcher.table)
      throw nb::type_error("the kernel has not been initialized");
    if (launcher.isProgram)
      return makePartial(launchType, launcher, instance);
    if (!launcher.grouped)
      return makePartial(launchType, launcher, instance, readExtents(launcher, key, "extent", 0));
    if (!PyTuple_Check(key) || PyTuple_GET_SIZE(key) != 2)
      refuseLaunch(nameOf(launcher) + " is a group kernel, so it is launched with [groups, size], each of which is a " +
                   "number or a tuple, but got " + quote(key));
    Extents groups = readExtents(launcher, PyTuple_GET_ITEM(key, 0), "group count", 0);
    return makePartial(launchType, launcher, instance, groups,
                       readExtents(launcher, PyTuple_GET_ITEM(key, 1), "group size", 1));
  });
}

// The types

int initLauncher(PyObject *object, PyObject *arguments, PyObject *keywords) {
  static const char *const kNames[] = {"name", "grouped", "table", "program", nullptr};
  PyObject *name = nullptr;
  int grouped = 0;
  PyObject *table = Py_None;
  int program = 0;
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "U|pOp", const_cast<char **>(kNames), &name, &grouped, &table,
                                   &program))
    return -1;
  if (table != Py_None && !PyList_Check(table))
    return PyErr_SetString(PyExc_TypeError, "the table must be a list"), -1;
  Launcher &self = asLauncher(object);
  self.grouped = grouped != 0;
  self.isProgram = program != 0;
  Py_XSETREF(self.name, Py_NewRef(name));
  Py_XSETREF(self.table, table == Py_None ? PyList_New(0) : Py_NewRef(table));
  return self.table ? 0 : -1;
}

PyObject *subscriptLauncher(PyObject *self, PyObject *key) { return subscript(asLauncher(self), nullptr, key); }

PyObject *bindLauncher(PyObject *self, PyObject *instance, PyObject *) {
  if (!instance || instance == Py_None)
    return Py_NewRef(self);
  return slot([&] { return makePartial(methodType, asLauncher(self), instance); });
}

PyObject *subscriptMethod(PyObject *self, PyObject *key) {
  return subscript(*asPartial(self).launcher, asPartial(self).instance, key);
}

PyObject *callMethod(PyObject *object, PyObject *arguments, PyObject *keywords) {
  return slot([&] {
    const Partial &self = asPartial(object);
    return own(PyObject_Call(own(PyMethod_New(&self.launcher->base, self.instance)).ptr(), arguments, keywords));
  });
}

PyObject *getMethodAttribute(PyObject *object, PyObject *name) {
  return slot([&] {
    const Partial &self = asPartial(object);
    nb::handle kernel = &self.launcher->base;
    if (PyUnicode_CompareWithASCIIString(name, "__self__") == 0)
      return nb::borrow(self.instance);
    if (PyUnicode_CompareWithASCIIString(name, "__class__") == 0)
      return own(PyObject_GenericGetAttr(object, name));
    nb::object hook = nb::getattr(kernel, "_method_attribute", nb::none());
    return hook.is_none() ? nb::getattr(kernel, name) : hook(nb::handle(self.instance), nb::handle(name));
  });
}

PyObject *describePartial(PyObject *object) {
  const Partial &self = asPartial(object);
  if (Py_IS_TYPE(object, launchType))
    return PyUnicode_FromFormat("<launch of %R, to be called with its arguments>", &self.launcher->base);
  return PyUnicode_FromFormat("<bound %R of %R>", &self.launcher->base, self.instance);
}

// Neither type has tp_clear: any cycle also passes through a list or a dict.

int traverseLauncher(PyObject *object, visitproc visit, void *arg) {
  Py_VISIT(Py_TYPE(object));
  Py_VISIT(asLauncher(object).table);
  return 0;
}

int traversePartial(PyObject *object, visitproc visit, void *arg) {
  Py_VISIT(Py_TYPE(object));
  Py_VISIT(asPartial(object).launcher);
  Py_VISIT(asPartial(object).instance);
  return 0;
}

void destroy(PyObject *object, PyObject *first, PyObject *second) {
  PyTypeObject *type = Py_TYPE(object);
  PyObject_GC_UnTrack(object);
  Py_XDECREF(first);
  Py_XDECREF(second);
  type->tp_free(object);
  Py_DECREF(type);
}

void destroyLauncher(PyObject *self) { destroy(self, asLauncher(self).name, asLauncher(self).table); }
void destroyPartial(PyObject *self) { destroy(self, &asPartial(self).launcher->base, asPartial(self).instance); }

template <typename Target>
PyType_Slot entry(int id, Target *target) {
  return {id, reinterpret_cast<void *>(target)};
}

PyTypeObject *makeType(const char *name, int size, unsigned flags, std::vector<PyType_Slot> slots) {
  slots.push_back({});
  PyType_Spec spec{name, size, 0, flags | static_cast<unsigned>(Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE),
                   slots.data()};
  return reinterpret_cast<PyTypeObject *>(own(PyType_FromSpec(&spec)).release().ptr());
}

} // namespace

void defineLauncher(nb::module_ &module) {
  static PyMemberDef members[] = {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Partial, call), READONLY}, {}};
  launchType =
      makeType("kern._native.Launch", sizeof(Partial), Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_HAVE_VECTORCALL,
               {entry(Py_tp_call, PyVectorcall_Call), entry(Py_tp_members, members), entry(Py_tp_repr, describePartial),
                entry(Py_tp_traverse, traversePartial), entry(Py_tp_dealloc, destroyPartial)});
  methodType = makeType("kern._native.Method", sizeof(Partial), Py_TPFLAGS_DISALLOW_INSTANTIATION,
                        {entry(Py_mp_subscript, subscriptMethod), entry(Py_tp_call, callMethod),
                         entry(Py_tp_getattro, getMethodAttribute), entry(Py_tp_repr, describePartial),
                         entry(Py_tp_traverse, traversePartial), entry(Py_tp_dealloc, destroyPartial)});
  PyTypeObject *launcherType =
      makeType("kern._native.Launcher", sizeof(Launcher), Py_TPFLAGS_BASETYPE,
               {entry(Py_tp_new, PyType_GenericNew), entry(Py_tp_init, initLauncher),
                entry(Py_mp_subscript, subscriptLauncher), entry(Py_tp_descr_get, bindLauncher),
                entry(Py_tp_traverse, traverseLauncher), entry(Py_tp_dealloc, destroyLauncher)});
  // Python would otherwise iterate over a subclass by launching it at 0, 1, 2 and so on for ever.
  nb::borrow<nb::dict>(launcherType->tp_dict)["__iter__"] = nb::none();
  module.attr("Launcher") = nb::handle(reinterpret_cast<PyObject *>(launcherType));
  module.def("hits", [] { return hitCount; });
  bindingType = reinterpret_cast<PyTypeObject *>(nb::type<Binding>().ptr());
  streamKeyword = own(PyUnicode_InternFromString("stream")).release().ptr();
}

} // namespace kern::python
