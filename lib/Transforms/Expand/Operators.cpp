#include "Operators.h"

using namespace mlir;

namespace kern {

Abstract libraryFunction(MLIRContext *context, const Twine &name) {
  return Abstract::ofKind(Abstract::Kind::Function, StringAttr::get(context, name));
}

Abstract functionOf(Combiner combiner, MLIRContext *context) {
  return libraryFunction(context, "combiners.by_" + stringifyCombiner(combiner));
}

TypedAttr identityOf(Combiner combiner, Type type) {
  using enum Combiner;
  if (isFloat(type))
    return FloatAttr::get(type, std::array{0.0, 1.0, HUGE_VAL, -HUGE_VAL}[static_cast<size_t>(combiner)]);
  unsigned width = type.getIntOrFloatBitWidth();
  if (combiner == Min || combiner == And)
    return IntegerAttr::get(type, combiner == Min && type.isSignedInteger() ? APInt::getSignedMaxValue(width)
                                                                            : APInt::getAllOnes(width));
  return IntegerAttr::get(type, combiner == Max && type.isSignedInteger() ? APInt::getSignedMinValue(width)
                                                                          : APInt(width, combiner == Mul));
}

TypedAttr neutralOf(Combiner combiner, Type type) {
  return combiner == Combiner::Add && isFloat(type) ? FloatAttr::get(type, -0.0) : identityOf(combiner, type);
}

} // namespace kern
