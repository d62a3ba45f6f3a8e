// The interpreter's messages: those of print, assert, raise and refuse.
#include "Interpreter.h"

#include "kern/ABI/Launch.h"

using namespace mlir;

namespace kern {

LogicalResult Interpreter::format(const Abstract &given, bool nested, Message &message) {
  const Abstract &abstract = nested ? given : given.decayed();
  auto structure = dyn_cast_if_present<StructType>(abstract.type);
  bool hasFields = structure || (abstract.owner && !abstract.is(Kind::Class) && !abstract.isMember());
  if (abstract.is(Kind::Number) && !abstract.isWeakInteger()) {
    message.numbers.push_back(abstract);
    message.pieces.emplace_back();
  } else if (hasFields || abstract.is(Kind::Tuple) || isa_and_present<ArrayType>(abstract.type)) {
    std::vector<Abstract> parts = partsOf(abstract);
    if (hasFields)
      message.pieces.back() += structure ? sourceName(structure.getName()).str() : abstract.className();
    message.pieces.back() += "(";
    for (auto [position, part] : enumerate(parts)) {
      message.pieces.back() += position == 0 ? "" : ", ";
      if (hasFields)
        message.pieces.back() +=
            (structure ? structure.getFieldNames()[position] : abstract.fieldName(position)).str() + "=";
      if (failed(format(part, true, message)))
        return failure();
    }
    message.pieces.back() += parts.size() == 1 && !hasFields ? ",)" : ")";
  } else if (abstract.viewType() && !nested) {
    return error() << "cannot show " << abstract.describe() << "; show its elements one by one";
  } else {
    message.pieces.back() += nested ? abstract.summarize() : abstract.show();
  }
  return success();
}

FailureOr<Interpreter::Message> Interpreter::compose(StringRef text, ValueRange operands) {
  SmallVector<std::string> pieces = splitMessage(text).value_or(SmallVector<std::string>(1));
  Message message = {{pieces.front()}, {}};
  for (auto [value, piece] : zip_equal(operandsOf(operands), drop_begin(pieces))) {
    if (failed(format(value, /*nested=*/false, message)))
      return failure();
    message.pieces.back() += piece;
  }
  return message;
}

LogicalResult Interpreter::runPrint(PrintOp op) {
  KERN_TRY(message, compose(op.getMessage(), op.getValues()));
  PrintOp::create(builder, loc, llvm::join(map_range(message.pieces, escapeMessage), "{}"),
                  map_to_vector(message.numbers, [&](const Abstract &number) { return materialize(number); }));
  return success();
}

/// Fails at run time unless the condition holds. If it cannot hold, the path ends here.
LogicalResult Interpreter::failUnless(const Abstract &holds, const Message &message, bool bounds) {
  std::string now = message.pieces.front();
  std::string later = escapeMessage(now);
  SmallVector<Abstract> recorded;
  for (auto [number, piece] : zip_equal(message.numbers, drop_begin(message.pieces))) {
    now += (number.constant ? number.show() : "...") + piece;
    bool isRecorded = !number.constant && recorded.size() < kMaxErrorValues;
    if (isRecorded)
      recorded.push_back(number);
    later += (isRecorded ? "{}" : number.constant ? number.show() : "...") + escapeMessage(piece);
  }
  require(holds, later, recorded, bounds);
  if (holds.integer() != 0 || bounds)
    return success();
  lastRaise = {loc, now};
  return endPath();
}

LogicalResult Interpreter::runAssert(AssertOp op) {
  KERN_TRY(message, compose(op.getMessage(), op.getValues()));
  KERN_TRY(holds, truth(operand(op.getCondition())));
  return failUnless(holds, message, op.getBounds());
}

LogicalResult Interpreter::runRaise(RaiseOp op) {
  KERN_TRY(message, compose(op.getValues().empty() ? escapeMessage(op.getMessage()) : op.getMessage(), op.getValues()));
  return failUnless(boolean(false), message, /*bounds=*/false);
}

LogicalResult Interpreter::runRefuse(RefuseOp op) {
  SmallVector<std::string> pieces = splitMessage(op.getMessage()).value_or(SmallVector<std::string>(1));
  std::string text = pieces.front();
  for (auto [value, piece] : zip_equal(operandsOf(op.getValues()), drop_begin(pieces)))
    text +=
        (value.is(Kind::Type) || value.is(Kind::Class) || value.is(Kind::String) ? value.show() : value.describe()) +
        piece;
  return error() << text;
}

} // namespace kern
