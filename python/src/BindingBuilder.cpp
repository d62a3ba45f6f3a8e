// The class Binding as Python sees it: one method for each kind of step. They check their operands, so that running
// a binding need not.
#include "Binding.h"

#include <algorithm>
#include <utility>

namespace kern::python {
namespace {

using Op = Step::Op;

void requireOpen(const Binding &self) {
  if (self.module.is_valid())
    throw nb::value_error("the binding is finished");
}

size_t checked(const Binding &self, size_t source) {
  requireOpen(self);
  if (source >= self.registerCount)
    throw nb::index_error("the binding has no such register");
  return source;
}

nb::object intern(nb::handle name) {
  PyObject *text = nb::str(name).release().ptr();
  PyUnicode_InternInPlace(&text);
  return nb::steal(text);
}

/// Gives the register of the same fetch, if there has been one.
size_t addFetch(Binding &self, Step step) {
  requireOpen(self);
  size_t index = 0;
  for (const Step &earlier : self.steps) {
    if (earlier.op == step.op && earlier.source == step.source && earlier.number == step.number &&
        earlier.operand.is(step.operand))
      return index;
    index += earlier.op < Op::Same ? 1 : 0;
  }
  self.steps.push_back(std::move(step));
  return self.registerCount++;
}

size_t argument(Binding &self, nb::handle key) {
  bool named = nb::isinstance<nb::str>(key);
  auto isKey = [&](const nb::object &keyword) { return keyword.equal(key); };
  size_t index = named ? std::ranges::find_if(self.keywords, isKey) - self.keywords.begin() : nb::cast<size_t>(key);
  if (index >= (named ? self.keywords.size() : self.positionalCount))
    throw nb::index_error("the call has no such argument");
  return addFetch(self, {.op = Op::Argument, .number = named ? self.positionalCount + index : index});
}

size_t attribute(Binding &self, size_t source, const nb::str &name) {
  auto is = [&](const char *text) { return PyUnicode_CompareWithASCIIString(name.ptr(), text) == 0; };
  Op op = is("__code__")         ? Op::Code
          : is("__globals__")    ? Op::Globals
          : is("__defaults__")   ? Op::Defaults
          : is("__kwdefaults__") ? Op::KeywordDefaults
                                 : Op::Attribute;
  return addFetch(self, {op, checked(self, source), 0, intern(name)});
}

size_t entry(Binding &self, size_t source, nb::handle key) {
  return addFetch(
      self, {Op::Entry, checked(self, source), 0, PyUnicode_CheckExact(key.ptr()) ? intern(key) : nb::borrow(key)});
}

size_t typeOf(Binding &self, size_t source) { return addFetch(self, {Op::TypeOf, checked(self, source)}); }

void same(Binding &self, size_t source, nb::handle value) {
  checked(self, source);
  if (PyType_SUPPORTS_WEAKREFS(Py_TYPE(value.ptr())))
    self.steps.push_back({Op::SameWeakly, source, 0, own(PyWeakref_NewRef(value.ptr(), nullptr))});
  else
    self.steps.push_back({Op::Same, source, 0, nb::borrow(value)});
}

void array(Binding &self, size_t source, nb::handle like) {
  checked(self, source);
  self.arrayClasses.emplace_back(like, "an argument");
  self.steps.push_back({Op::Array, source, self.arrayClasses.size() - 1});
}

void view(Binding &self, size_t source, nb::handle like) {
  array(self, source, like);
  self.emits.push_back({Emit::Kind::View, source, self.arrayClasses.size() - 1});
  self.argumentCount += 1;
  self.viewWordCount += size_t{2} * self.arrayClasses.back().rank;
}

void number(Binding &self, size_t source) {
  self.emits.push_back({Emit::Kind::Number, checked(self, source)});
  self.argumentCount += 1;
}

void fields(Binding &self, size_t source, nb::handle dtype) {
  if (!PyArray_DescrCheck(dtype.ptr()) || !isElementType(asDtype(dtype)))
    refuseLaunch("an argument has the type " + quote(dtype) +
                 ", but a struct's fields must be bool, integers, f16, f32, f64, or structs and arrays of those");
  self.steps.push_back({Op::Struct, checked(self, source), 0, nb::borrow(dtype)});
  self.emits.push_back({.kind = Emit::Kind::Fields, .source = source, .leaves = leavesOf(asDtype(dtype))});
  self.argumentCount += self.emits.back().leaves.size();
}

void finish(Binding &self, nb::handle_t<Module> module, nb::handle general) {
  requireOpen(self);
  if (nb::cast<Module &>(module).info().parameter_count != self.argumentCount)
    throw nb::value_error("the binding does not pass one argument for each parameter");
  self.module = nb::borrow(module);
  if (!general.is_none())
    self.general = nb::borrow(general);
}

void answer(Binding &self, nb::handle value) {
  requireOpen(self);
  self.module = nb::borrow(value);
  self.isAnswer = true;
}

int traverse(PyObject *object, visitproc visit, void *arg) {
  Py_VISIT(Py_TYPE(object));
  if (!nb::inst_ready(object))
    return 0;
  const Binding &self = *nb::inst_ptr<Binding>(object);
  for (const Step &step : self.steps)
    Py_VISIT(step.operand.ptr());
  Py_VISIT(self.module.ptr());
  Py_VISIT(self.general.ptr());
  return 0;
}

int clear(PyObject *object) {
  if (nb::inst_ready(object))
    Binding dropped = std::exchange(*nb::inst_ptr<Binding>(object), {});
  return 0;
}

PyType_Slot slots[] = {
    {Py_tp_traverse, reinterpret_cast<void *>(traverse)}, {Py_tp_clear, reinterpret_cast<void *>(clear)}, {}};

} // namespace

void defineBindings(nb::module_ &module) {
  missing = nb::handle(reinterpret_cast<PyObject *>(&PyBaseObject_Type))().release().ptr();
  module.attr("MISSING") = nb::handle(missing);
  module.def("invalidate", [] { ++bindingEpoch; });

  auto fetchAt = [](Op op) {
    return
        [op](Binding &self, size_t source, size_t index) { return addFetch(self, {op, checked(self, source), index}); };
  };
  auto guardWith = [](Op op) {
    return [op](Binding &self, size_t source, nb::handle value) {
      self.steps.push_back({op, checked(self, source), 0, nb::borrow(value)});
    };
  };
  auto source = nb::arg("register");
  auto value = nb::arg("value").none();
  nb::class_<Binding>(module, "Binding", nb::is_final(), nb::type_slots(slots))
      .def(
          "__init__",
          [](Binding *self, size_t positional, const nb::iterable &keywords) {
            Binding made{.positionalCount = positional, .epoch = bindingEpoch};
            for (nb::handle keyword : keywords)
              made.keywords.push_back(intern(keyword));
            new (self) Binding(std::move(made));
          },
          nb::arg("positional"), nb::arg("keywords"))
      .def("argument", argument)
      .def("kernel", [](Binding &self) { return addFetch(self, {Op::Kernel}); })
      .def(
          "fixed", [](Binding &self, nb::handle fixed) { return addFetch(self, {Op::Fixed, 0, 0, nb::borrow(fixed)}); },
          value)
      .def("attribute", attribute)
      .def("item", fetchAt(Op::Item))
      .def("entry", entry, source, nb::arg("key").none())
      .def("cell", fetchAt(Op::Cell))
      .def("type_of", typeOf)
      .def("imported",
           [](Binding &self, size_t held, nb::handle function) {
             size_t result = addFetch(self, {Op::Import, checked(self, held), 0, nb::borrow(function)});
             self.imports = true;
             return result;
           })
      .def("same", same, source, value)
      .def("not_same", guardWith(Op::NotSame), source, value)
      .def("alias", [](Binding &self, size_t one,
                       size_t other) { self.steps.push_back({Op::Alias, checked(self, one), checked(self, other)}); })
      .def("distinct",
           [](Binding &self, size_t one, size_t other) {
             self.steps.push_back({Op::Distinct, checked(self, one), checked(self, other)});
           })
      .def("equal", guardWith(Op::Equal), source, value)
      .def("exact_type", [](Binding &self, size_t held, nb::handle type) { same(self, typeOf(self, held), type); })
      .def("length", [](Binding &self, size_t held,
                        size_t length) { self.steps.push_back({Op::Length, checked(self, held), length}); })
      .def("array", array)
      .def("view", view)
      .def("number", number)
      .def("fields", fields)
      .def("answer", answer)
      .def("finish", finish, nb::arg("module"), nb::arg("general") = nb::none());
}

} // namespace kern::python
