// Turns the values that a binding has accepted into the runtime's arguments, and launches.
#include "Binding.h"
#include "Interrupts.h"
#include "Profile.h"

#include <algorithm>
#include <bit>

namespace kern::python {
namespace {

const kern_parameter_info &parameterOf(const Module &module, size_t position) {
  return *kern_artifact_parameter(module.artifact.get(), module.entry, position);
}

[[noreturn]] void refuseArgument(const Module &module, size_t position, const std::string &reason) {
  refuseLaunch(std::string("the argument `") + parameterOf(module, position).name + "` of the kernel `" +
               module.info().name + "` " + reason);
}

std::string doesNotFit(const std::string &number, kern_scalar scalar) {
  static constexpr std::array kNames = {"bool", "i8",  "i16", "i32", "i64", "u8",
                                        "u16",  "u32", "u64", "f16", "f32", "f64"};
  return "is " + number + ", which does not fit its type, " + kNames.at(scalar);
}

/// Whether `number` is an integer outside the range of an integer type.
bool isOutOfRange(const kern_argument &number, kern_scalar scalar) {
  if (number.kind > KERN_ARGUMENT_UNSIGNED || scalar < KERN_I8 || scalar > KERN_U64)
    return false;
  bool isSigned = scalar < KERN_U8;
  int valueBits = isSigned ? (8 << (scalar - KERN_I8)) - 1 : 8 << (scalar - KERN_U8);
  if (number.kind == KERN_ARGUMENT_SIGNED && number.as.i64 < 0)
    return !isSigned || static_cast<int>(std::bit_width(~number.as.u64)) > valueBits;
  return static_cast<int>(std::bit_width(number.as.u64)) > valueBits;
}

/// The runtime has refused a launch, in the dialect's terms. This words the causes that a binding lets through.
void explainRefusal(const Module &module, std::span<const kern_argument> arguments) {
  for (size_t position = 0; position < arguments.size(); ++position) {
    const kern_argument &argument = arguments[position];
    const kern_parameter_info &parameter = parameterOf(module, position);
    if (argument.kind == KERN_ARGUMENT_VIEW && argument.as.view.read_only && parameter.written)
      refuseArgument(module, position, "is a read-only array, but the kernel writes it; pass its .copy()");
    if (isOutOfRange(argument, parameter.scalar))
      refuseArgument(module, position,
                     doesNotFit(argument.kind == KERN_ARGUMENT_SIGNED ? std::to_string(argument.as.i64)
                                                                      : std::to_string(argument.as.u64),
                                parameter.scalar));
  }
}

/// The arguments of one launch. Extents and strides are copied, since another thread may reshape a NumPy array.
class Arguments {
public:
  Arguments(const Binding &binding, const Module &module, const Registers &registers)
      : list(registers.get_allocator()), words(registers.get_allocator()), hostArrays(registers.get_allocator()),
        hasForeignArrays(binding.imports), module(module) {
    list.reserve(binding.argumentCount);
    words.reserve(binding.viewWordCount);
    hostArrays.reserve(binding.emits.size());
    for (const Emit &emit : binding.emits) {
      PyObject *value = registers[emit.source].ptr();
      if (emit.kind == Emit::Kind::View)
        addView(value, binding.arrayClasses[emit.arrayClass]);
      else if (emit.kind == Emit::Kind::Number)
        list.push_back(convertNumber(value));
      else
        addFields(value, emit.leaves);
    }
  }

  /// Puts copies in the place of the NumPy arrays that the device cannot use as they are. The result is what copies
  /// them back, or null if there are none.
  nb::object stage(PyObject *stream) {
    if (!needsStaging)
      return {};
    nb::list arrays;
    nb::list written;
    for (auto [position, array] : hostArrays) {
      arrays.append(nb::handle(array));
      written.append(parameterOf(module, position).written && !list[position].as.view.read_only);
    }
    nb::object staging = callPython(nb::module_::import_("kern._staging").attr("Staging"), nb::find(module.device),
                                    nb::handle(stream ? stream : Py_None), arrays, written);
    nb::object copies = staging.attr("copies");
    for (size_t index = 0; index < hostArrays.size(); ++index) {
      nb::object copy = copies[index];
      kern_view &view = list[hostArrays[index].first].as.view;
      PyArrayObject *layout = AnyArray(copy.ptr()).layout;
      view.address = PyArray_DATA(layout);
      std::copy_n(PyArray_STRIDES(layout), view.rank, words.data() + (view.strides - words.data()));
    }
    return staging;
  }

  std::pmr::vector<kern_argument> list;
  std::pmr::vector<int64_t> words; ///< Never grows past its first capacity, so views can point into it.
  std::pmr::vector<std::pair<size_t, PyObject *>> hostArrays; ///< With their positions.
  /// Their library knows nothing of kern's streams, so the launch waits, as it does for NumPy's.
  bool hasForeignArrays;

private:
  /// About the argument that is being added.
  [[noreturn]] void refuse(const std::string &reason) const { refuseArgument(module, list.size(), reason); }

  void addView(PyObject *value, const ArrayClass &type) {
    AnyArray array(value);
    PyArrayObject *layout = array.layout;
    if (PyArray_NDIM(layout) != type.rank || PyArray_ITEMSIZE(layout) != PyDataType_ELSIZE(asDtype(type.dtype)))
      refuse("changed while the launch read its other arguments");
    if (!array.device) {
      hostArrays.emplace_back(list.size(), value);
      PyArray_Descr *dtype = PyArray_DESCR(layout);
      needsStaging |= !module.device.sharesHostMemory || (dtype != asDtype(type.dtype) && !isNative(dtype));
    }
    const int64_t *extents = words.data() + words.size();
    for (const npy_intp *sizes : {PyArray_DIMS(layout), PyArray_STRIDES(layout)})
      for (int axis = 0; axis < type.rank; ++axis)
        words.push_back(sizes[axis]);
    list.push_back({KERN_ARGUMENT_VIEW,
                    {.view = {.address = PyArray_DATA(layout),
                              .extents = extents,
                              .strides = extents + type.rank,
                              .rank = static_cast<size_t>(type.rank),
                              .element_size = static_cast<size_t>(PyArray_ITEMSIZE(layout)),
                              .scalar = type.scalar,
                              .read_only = !PyArray_ISWRITEABLE(layout)}}});
  }

  kern_argument convertNumber(PyObject *value) const {
    if (PyLong_Check(value)) {
      int overflow = 0;
      int64_t whole = PyLong_AsLongLongAndOverflow(value, &overflow);
      return overflow == 0 ? kern_argument{KERN_ARGUMENT_SIGNED, {.i64 = whole}} : convertLargeInteger(value);
    }
    if (PyFloat_Check(value))
      return {KERN_ARGUMENT_FLOAT, {.f64 = PyFloat_AS_DOUBLE(value)}};
    if (PyArray_IsScalar(value, Generic)) {
      std::optional<kern_scalar> scalar = scalarOf(asDtype(own(PyArray_DescrFromScalar(value))));
      if (scalar && scalar != KERN_RECORD) {
        alignas(uint64_t) std::array<char, sizeof(uint64_t)> bytes{};
        PyArray_ScalarAsCtype(value, bytes.data());
        return readNumber(bytes.data(), *scalar);
      }
    }
    refuse("is no number, but " + quote(value));
  }

  kern_argument convertLargeInteger(PyObject *value) const {
    if (uint64_t whole = PyLong_AsUnsignedLongLong(value); !PyErr_Occurred())
      return {KERN_ARGUMENT_UNSIGNED, {.u64 = whole}};
    PyErr_Clear();
    double real = PyLong_AsDouble(value);
    bool beyondFloats = PyErr_Occurred();
    PyErr_Clear();
    if (beyondFloats)
      refuse("is an integer too large even for f64");
    if (kern_scalar scalar = parameterOf(module, list.size()).scalar; scalar < KERN_F16)
      refuse(doesNotFit(quote(value), scalar));
    return {KERN_ARGUMENT_FLOAT, {.f64 = real}};
  }

  void addFields(PyObject *value, const std::vector<Leaf> &leaves) {
    const auto &scalar = *reinterpret_cast<PyVoidScalarObject *>(value);
    const char *bytes = scalar.obval;
    nb::object swapped;
    if (auto *dtype = reinterpret_cast<PyArray_Descr *>(scalar.descr); !isNative(dtype)) {
      swapped = own(PyArray_FromScalar(value, nullptr)).attr("astype")(toNative(dtype));
      bytes = PyArray_BYTES(AnyArray(swapped.ptr()).layout);
    }
    for (const Leaf &leaf : leaves)
      list.push_back(readNumber(bytes + leaf.offset, leaf.scalar));
  }

  const Module &module;
  bool needsStaging = false;
};

/// False if nothing ran, for want of the general variant.
bool tryLaunch(const Module &module, kern_stream *stream, const Extents &extents, const Arguments &arguments) {
  Span span;
  auto queueOn = [&](kern_stream *target) {
    return span.around(target, [&] {
      return kern_launch(target, module.handle, module.entry, extents.sizes.data(), extents.rank, arguments.list.data(),
                         arguments.list.size());
    });
  };
  kern_status status = KERN_OK;
  if (arguments.hostArrays.empty() && !arguments.hasForeignArrays) {
    Interruptible interruptible(module.device, stream);
    status = withoutGil([&] { return queueOn(stream); });
  } else {
    // This launch must raise its own failure. On a stream that threads share, another's wait could take it first.
    kern_stream *borrowed = module.device.borrowStream();
    Interruptible interruptible(module.device, borrowed);
    status = withoutGil([&] {
      kern_status result = kern_stream_synchronize(stream);
      if (result == KERN_OK)
        result = queueOn(borrowed);
      return result == KERN_OK ? kern_stream_synchronize(borrowed) : result;
    });
    module.device.returnStream(borrowed);
  }
  span.keep(module.info().name, "kernel", module.device, stream);
  if (status == KERN_ERROR_LAUNCH)
    explainRefusal(module, arguments.list);
  checkWait(status == KERN_DEFERRED ? KERN_OK : status);
  return status == KERN_OK;
}

/// The module that replaces `deferring`. Another thread may have made it already.
nb::object completeModule(Binding &binding, nb::handle deferring) {
  if (!binding.module.is(deferring))
    return binding.module;
  if (!binding.general.is_valid())
    refuseLaunch("these arguments need the kernel's general variant, which its artifact leaves out");
  nb::object module = callPython(nb::object(binding.general));
  if (!nb::isinstance<Module>(module))
    throw nb::type_error("a binding's `general` must give a Module");
  binding.module = module;
  binding.general.reset();
  return module;
}

} // namespace

void launch(Binding &binding, const Call &call, const Registers &registers) {
  const nb::object first = binding.module;
  const Module &module = *nb::inst_ptr<Module>(first);
  Arguments arguments(binding, module, registers);
  nb::object streamObject = nb::borrow(call.stream ? call.stream : currentStream(module.device));
  kern_stream *stream =
      streamObject.is_valid() ? nb::inst_ptr<Stream>(streamObject)->handle : module.device.defaultStream();

  nb::object staging = arguments.stage(streamObject.ptr());
  for (nb::object current = first; !tryLaunch(*nb::inst_ptr<Module>(current), stream, call.extents, arguments);)
    current = completeModule(binding, current);
  if (staging.is_valid())
    callPython(staging.attr("copy_back"));
}

} // namespace kern::python
