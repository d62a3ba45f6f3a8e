// The specializer's errors: where each is placed, and the calls that led there.
#include "kern/Transforms/CallChain.h"

#include "Specializer.h"

using namespace mlir;

namespace kern {

// A diagnostic can carry attributes, so a frame is an array of its five fields.
void attachCallChain(Diagnostic &diagnostic, const CallChain &chain) {
  Builder builder(diagnostic.getLocation().getContext());
  auto texts = [&](ArrayRef<std::string> list) { return builder.getStrArrayAttr(to_vector_of<StringRef>(list)); };
  for (const CallFrame &frame : chain)
    diagnostic.getMetadata().emplace_back(builder.getArrayAttr(
        {builder.getStringAttr(frame.function), LocationAttr(frame.place), texts(frame.parameterNames),
         texts(frame.parameterTypes), builder.getIndexAttr(static_cast<int64_t>(frame.omitted))}));
}

CallChain attachedCallChain(Diagnostic &diagnostic) {
  auto texts = [](Attribute list) {
    auto range = cast<ArrayAttr>(list).getAsValueRange<StringAttr>();
    return std::vector<std::string>(range.begin(), range.end());
  };
  CallChain chain;
  for (const DiagnosticArgument &entry : diagnostic.getMetadata()) {
    auto fields = cast<ArrayAttr>(entry.getAsAttribute());
    chain.push_back({cast<StringAttr>(fields[0]).str(), cast<LocationAttr>(fields[1]), texts(fields[2]),
                     texts(fields[3]), static_cast<size_t>(cast<IntegerAttr>(fields[4]).getInt())});
  }
  return chain;
}

static Location knownOr(Location loc, Location fallback) { return isa<UnknownLoc>(loc) ? fallback : loc; }

bool Specializer::Frame::isScaffolding() const {
  return isa<UnknownLoc>(routine->getLoc()) || (!isa<FuncOp>(*routine) && isa<UnknownLoc>(call));
}

CallFrame Specializer::Frame::at(Location place) const {
  RoutineOpInterface source = routine;
  CallFrame frame = {sourceName(source.getName()).str(), knownOr(place, source.getLoc())};
  auto kernel = dyn_cast<KernelOp>(*source);
  ArrayRef<Attribute> names = source.getNames().getValue().drop_front(kernel ? kernel.getIndexCount() : 0);
  for (auto [name, argument] : zip(names, arguments)) {
    frame.parameterNames.push_back(cast<StringAttr>(name).str());
    bool isVariable = argument.is(Abstract::Kind::Cell) && argument.items().empty();
    frame.parameterTypes.push_back(
        (isVariable ? arguments[names.size() + argument.slot - kFirstCell] : argument).summarize());
  }
  return frame;
}

InFlightDiagnostic Specializer::error(Location loc) {
  constexpr size_t kShownAtEachEnd = 6;
  size_t count = count_if(stack, [](const Frame &frame) { return !frame.isScaffolding(); });
  CallChain chain;
  size_t depth = 0;
  Location place = loc;
  for (const Frame &frame : reverse(stack)) {
    if (frame.isScaffolding()) {
      place = knownOr(place, knownOr(frame.call, frame.routine->getLoc()));
      continue;
    }
    if (depth < kShownAtEachEnd || depth + kShownAtEachEnd >= count) {
      chain.push_back(frame.at(place));
      if (depth > kShownAtEachEnd && depth + kShownAtEachEnd == count)
        chain.back().omitted = depth - kShownAtEachEnd;
    }
    ++depth;
    place = frame.call;
  }

  InFlightDiagnostic diagnostic = emitError(chain.empty() ? place : chain.front().place);
  for (auto [number, frame] : enumerate(chain))
    diagnostic.attachNote(number + 1 < chain.size() ? chain[number + 1].place : place)
        << "in '" << frame.function << "', specialized here for (" << llvm::join(frame.parameterTypes, ", ") << ")";
  std::ranges::reverse(chain);
  attachCallChain(*diagnostic.getUnderlyingDiagnostic(), chain);
  return diagnostic;
}

LogicalResult Specializer::reportRaise(const Raise &raise, const Frame &frame) {
  stack.push_back(frame);
  if (frame.isScaffolding())
    return error(raise.loc) << raise.message;
  return error(raise.loc) << "'" << sourceName(SymbolTable::getSymbolName(frame.routine))
                          << "' raises on every path: " << raise.message;
}

} // namespace kern
