// Checks a launch's extents and arguments against the entry's parameters, and lays them out as words.
#include "kern/Runtime/Error.h"
#include "kern/Runtime/Numbers.h"
#include "kern/Runtime/Plan.h"

#include <bit>

namespace kern::runtime {
namespace {

std::string describeNumber(const kern_argument &number) {
  if (number.kind == KERN_ARGUMENT_FLOAT)
    return formatNumber(std::bit_cast<uint64_t>(number.as.f64), KERN_F64);
  return number.kind == KERN_ARGUMENT_SIGNED ? concat(number.as.i64) : concat(number.as.u64);
}

[[noreturn]] void refuseCount(const Entry &entry, size_t given) {
  std::string list;
  for (const Parameter &parameter : entry.parameters)
    list += concat(list.empty() ? "" : ", ", parameter.name, ": ", parameter.type);
  fail(KERN_ERROR_LAUNCH, "'", entry.name, "' takes ", counted(entry.parameters.size(), "argument", "arguments"), " (",
       list, "), but got ", given);
}

/// Binds the argument at one position.
class Binder {
public:
  Binder(const Entry &entry, size_t position) : entry(entry), position(position) {}

  void bind(const kern_argument &argument, uint64_t *words) const {
    if (static_cast<unsigned>(argument.kind) > KERN_ARGUMENT_VIEW)
      refuse("got an argument of an unknown kind");
    if (parameter.is_view != (argument.kind == KERN_ARGUMENT_VIEW))
      refuse("got ", parameter.is_view ? "the number " + describeNumber(argument) : "an array");
    if (parameter.is_view)
      return bindView(argument.as.view, words);
    std::optional<uint64_t> word = encodeNumber(argument, parameter.scalar);
    if (!word)
      refuse("got ", describeNumber(argument), ", which does not fit that type");
    *words = *word;
  }

private:
  template <typename... Parts>
  [[noreturn, gnu::cold, gnu::noinline]] void refuse(const Parts &...reason) const {
    fail(KERN_ERROR_LAUNCH, "argument ", position + 1, " ('", parameter.name, "') of '", entry.name, "' is ",
         parameter.type, ", but ", reason...);
  }

  void checkType(const kern_view &view) const {
    if (view.scalar != parameter.scalar)
      refuse("got an array of ", scalarName(view.scalar));
    if (view.scalar == KERN_RECORD && view.element_size != parameter.element_size)
      refuse("got elements of ", view.element_size, " bytes, not ", parameter.element_size);
    if (view.rank != parameter.rank)
      refuse("got an array with ", counted(view.rank, "axis", "axes"), ", not ", parameter.rank);
    if (view.read_only && parameter.written)
      refuse("the array is read-only, and '", entry.name, "' writes it");
  }

  /// Whether the view has any element.
  bool bindExtents(const kern_view &view, uint64_t *extents) const {
    bool populated = true;
    for (size_t axis = 0; axis < view.rank; ++axis) {
      int64_t extent = view.extents[axis];
      if (extent < 0)
        refuse("axis ", axis, " has the negative extent ", extent);
      if (parameter.extents[axis] != kAnyExtent && extent != parameter.extents[axis])
        refuse("axis ", axis, " has extent ", extent, ", not ", parameter.extents[axis]);
      extents[axis] = extent;
      populated &= extent != 0;
    }
    return populated;
  }

  /// A stride that reaches no element is replaced by the expected one, so that it cannot rule out a fast variant.
  void bindStrides(const kern_view &view, bool populated, uint64_t *strides) const {
    auto dense = static_cast<int64_t>(parameter.element_size);
    for (size_t axis = view.rank; axis-- > 0;) {
      int64_t expected = parameter.contiguous ? dense : parameter.strides[axis];
      int64_t stride = view.strides ? view.strides[axis] : dense;
      if (!populated || view.extents[axis] < 2) {
        if (expected != kAnyStride)
          stride = expected;
      } else if (expected != kAnyStride && stride != expected) {
        refuse(parameter.contiguous ? "the array is not contiguous: " : "", "axis ", axis, " has a stride of ", stride,
               " bytes, not ", expected);
      } else if ((stride & (parameter.alignment - 1)) != 0) {
        refuse("the stride of axis ", axis, ", ", stride, " bytes, is not aligned to ", parameter.alignment);
      }
      strides[axis] = stride;
      // A broadcast view may have more elements than any memory holds.
      if (__builtin_mul_overflow(dense, view.extents[axis], &dense) && populated &&
          (parameter.contiguous || !view.strides))
        refuse("the array is too large to address");
    }
  }

  void bindView(const kern_view &view, uint64_t *words) const {
    checkType(view);
    bool populated = bindExtents(view, words + 1);
    bindStrides(view, populated, words + 1 + view.rank);
    // An empty view may point anywhere, and a driver may have to find the buffer of each address.
    words[0] = populated ? reinterpret_cast<uintptr_t>(view.address) : 0;
    if (populated && !view.address)
      refuse("its address is null");
    if (populated && (words[0] & (parameter.alignment - 1)) != 0)
      refuse("its address is not aligned to ", parameter.alignment, " bytes");
  }

  const Entry &entry;
  size_t position;
  const Parameter &parameter = entry.parameters[position];
};

} // namespace

void bindArguments(const Entry &entry, std::span<const int64_t> extents, std::span<const kern_argument> arguments,
                   uint64_t *registers) {
  if (extents.size() != entry.rank) {
    if (entry.rank == 0)
      fail(KERN_ERROR_LAUNCH, "'", entry.name, "' is a program, so it takes no extents");
    fail(KERN_ERROR_LAUNCH, "'", entry.name, "' has an index space of ", counted(entry.rank, "axis", "axes"),
         ", but got ", counted(extents.size(), "extent", "extents"));
  }
  if (arguments.size() != entry.parameters.size())
    refuseCount(entry, arguments.size());

  uint64_t *words = registers + kStreamWordCount;
  for (int64_t extent : extents) {
    if (extent < 0)
      fail(KERN_ERROR_LAUNCH, "'", entry.name, "' was launched with the negative extent ", extent);
    *words++ = extent;
  }
  for (size_t position = 0; position < arguments.size(); ++position) {
    Binder(entry, position).bind(arguments[position], words);
    words += 1 + 2 * entry.parameters[position].rank;
  }
}

} // namespace kern::runtime
