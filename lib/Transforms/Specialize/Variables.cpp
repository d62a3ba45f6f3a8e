// The interpreter's variables, and the three ways in which a function reaches what is not its own: references to its
// arguments' places, the variables that a closure has captured, and the values that the kernel provides.
//
// No variable has an address. A Cell names a slot of the running function. A call hands over the value of every slot
// that its arguments name, once each, and takes back those that changed; so two names for one variable stay one.
#include "Interpreter.h"

using namespace mlir;

namespace kern {

using Kind = Abstract::Kind;

static Abstract cellOf(unsigned slot) { return {.kind = Kind::Cell, .slot = slot}; }

Abstract asStored(const Abstract &value) {
  if (value.isWeakInteger() && fitsIn(value.constant, value.type))
    return Abstract::ofConstant(castConstant(cast<TypedAttr>(value.constant), value.type));
  return value.is(Kind::Tuple) || (value.is(Kind::Record) && !value.isMember()) ? mapItems(value, asStored) : value;
}

bool isChangeable(const Abstract &value) {
  if (value.is(Kind::Tuple))
    return any_of(value.items(), isChangeable);
  return (value.is(Kind::Record) && !value.isMember()) || (value.is(Kind::Opaque) && !value.viewType());
}

VarOp referenceTo(BlockArgument parameter) {
  for (Operation *user : parameter.getUsers())
    if (auto var = dyn_cast<VarOp>(user); var && var.getReference())
      return var;
  return {};
}

//===----------------------------------------------------------------------===//
// Variables
//===----------------------------------------------------------------------===//

LogicalResult Interpreter::declareVariables(RoutineOpInterface routine, Abstracts arguments) {
  Block &body = routine.getBlock();
  Abstracts cells = arguments.drop_front(body.getNumArguments());
  cellCount = cells.size();
  slotCount = kFirstCell + cellCount;
  routine->walk([&](VarOp var) { slots[var] = slotCount++; });
  for (auto [parameter, argument] : zip(body.getArguments(), arguments)) {
    VarOp var = referenceTo(parameter);
    if (!var || (!argument.is(Kind::Place) && !isChangeable(argument)))
      continue;
    bool isRebound = any_of(var->getUsers(), llvm::IsaPred<AssignOp>);
    references[slots[var]] = {argument.is(Kind::Place) ? argument : Abstract(), parameter.getArgNumber(),
                              isRebound ? slotCount++ : 0};
  }

  slotCount = llvm::alignTo(slotCount, State::kPage);
  state = State(startOf(kCopyCount));
  variables(kLive)[kMarker] = variables(kLive)[kScratch] = Abstract::ofKind(Kind::None);
  llvm::copy(cells, variables(kLive).begin() + kFirstCell);
  startRunning();
  for (auto [parameter, argument] : zip(body.getArguments(), arguments)) {
    KERN_TRY(value, argument.is(Kind::Place) && referenceTo(parameter) ? readPlace(argument) : Result(argument));
    define(parameter, value);
  }
  return success();
}

void Interpreter::declare(VarOp var) {
  Abstract initial = var.getInitial() ? values.lookup(var.getInitial()) : Abstract::ofKind(Kind::Unassigned);
  if (initial.isVariable()) {
    slots[var] = initial.slot;
    return;
  }
  unsigned slot = slots.lookup(var);
  if (initial.is(Kind::Place))
    references[slot] = {initial};
  if (initial.is(Kind::Cell))
    outlivedSlots.insert(slot);
  if (unsigned flag = references.lookup(slot).flag)
    variables(kLive)[flag] = boolean(true);
  variables(kLive)[slot] = initial.is(Kind::Cell) ? initial.items().front() : initial;
}

/// Whether the variable in `slot` names a place that is not its own. That may be known only at run time.
Abstract Interpreter::namesPlace(unsigned slot) {
  auto found = references.find(slot);
  if (found == references.end() || found->second.place.is(Kind::Dead))
    return boolean(false);
  return found->second.flag ? variables(kLive)[found->second.flag] : boolean(true);
}

Interpreter::Result Interpreter::read(VarOp var) {
  unsigned slot = slots.lookup(var);
  Abstract isElsewhere = namesPlace(slot);
  if (isElsewhere.integer() == 1)
    return readPlace(references[slot].place);
  auto refresh = [&]() -> LogicalResult {
    KERN_TRY(current, readPlace(references[slot].place));
    variables(kLive)[slot] = current;
    return success();
  };
  if (failed(branch(isElsewhere, refresh, [] { return success(); })))
    return failure();

  const Abstract &value = variables(kLive)[slot];
  if (value.is(Kind::Conflict))
    return error() << (var.getTemporary() ? var.getLabel().str() : quote(var.getLabel())) << " " << whyConflict(value);
  if (value.pending) {
    ++pendingReads;
    lastPendingRead = slot;
    (void)endPath();
    return Abstract();
  }
  if (value.is(Kind::Unassigned))
    return Abstract::ofConstant(builder.getZeroAttr(builder.getIntegerType(kWeakBits)));
  return value;
}

LogicalResult Interpreter::assign(VarOp var, Value source) {
  // An operator that worked in place gave back the very object that the variable names.
  auto first = isInPlaceResult.lookup(source) ? source.getDefiningOp()->getOperand(0).getDefiningOp<ReadOp>() : nullptr;
  if (first && first.getVariable() == var)
    return success();
  unsigned slot = slots.lookup(var);
  if (outlivedSlots.contains(slot))
    return refuseOutlived();
  if (unsigned flag = references.lookup(slot).flag)
    variables(kLive)[flag] = boolean(false);
  else if (namesPlace(slot).integer() == 1)
    return error() << "a nested function cannot assign " << quote(var.getLabel())
                   << ", a parameter that changes the caller's value; assign its fields instead";
  Abstract value = values.lookup(source);
  assignedAt[slot] = engine.interpretedOps;
  variables(kLive)[slot] = var.getTemporary() ? value : asStored(value);
  return success();
}

LogicalResult Interpreter::modify(VarOp var, Abstracts path, const Abstract &value) {
  unsigned slot = slots.lookup(var);
  auto changeOwn = [&]() -> LogicalResult {
    if (variables(kLive)[slot].is(Kind::Conflict) || variables(kLive)[slot].pending)
      return read(var);
    if (variables(kLive)[slot].is(Kind::Unassigned))
      return error() << quote(var.getLabel()) << " has not been assigned yet";
    return writePlace(Abstract::ofItems(Kind::Place, {cellOf(slot)}), path, value);
  };
  return branch(namesPlace(slot), [&] { return writePlace(references[slot].place, path, value); }, changeOwn);
}

Interpreter::Result Interpreter::capture(VarOp var) {
  unsigned slot = slots.lookup(var);
  if (outlivedSlots.contains(slot))
    return Abstract::ofItems(Kind::Cell, {variables(kLive)[slot]});
  Reference reference = references.lookup(slot);
  if (reference.place.is(Kind::Dead) || namesPlace(slot).integer() == 0)
    return cellOf(slot);
  if (reference.flag)
    return error() << "a nested function cannot use " << quote(var.getLabel())
                   << ", a parameter that is both changed and assigned; assign to another name";
  return reference.place;
}

LogicalResult Interpreter::refuseOutlived() {
  return error() << "cannot change a variable of a function that has returned; keep the state in a struct instead";
}

/// Gives a slot a value that is its old one, changed.
LogicalResult Interpreter::change(unsigned slot, const Abstract &value) {
  if (outlivedSlots.contains(slot))
    return refuseOutlived();
  if (auto found = references.find(slot); found != references.end() && found->second.place.is(Kind::Dead))
    if (!found->second.flag || variables(kLive)[found->second.flag].integer() != 0)
      changedParameters.insert(found->second.parameter);
  variables(kLive)[slot] = value;
  return success();
}

//===----------------------------------------------------------------------===//
// Places
//===----------------------------------------------------------------------===//

Interpreter::Result Interpreter::readPlace(const Abstract &place) {
  const Abstract &root = place.items().front();
  if (!root.is(Kind::Cell))
    return subscript(root, {});
  Abstract value = variables(kLive)[root.slot];
  for (const Abstract &key : place.items().drop_front()) {
    KERN_TRY(part, key.is(Kind::String) ? get(value, key.constant) : subscript(value, key));
    value = part;
  }
  return value;
}

LogicalResult Interpreter::writePlace(const Abstract &place, Abstracts path, const Abstract &value) {
  const Abstract &root = place.items().front();
  SmallVector<Abstract> keys(place.items().drop_front());
  append_range(keys, path);
  if (!root.is(Kind::Cell)) {
    changedAt = engine.interpretedOps;
    return update(root, keys, value);
  }
  Abstract old = variables(kLive)[root.slot];
  KERN_TRY(updated, update(old, keys, value));
  if (updated == old)
    return success();
  changedAt = engine.interpretedOps;
  return change(root.slot, updated);
}

/// Runs `action` on a place that holds `value`, and gives what it holds then.
Interpreter::Result Interpreter::inScratch(const Abstract &value,
                                           function_ref<LogicalResult(const Abstract &)> action) {
  Abstract saved = std::exchange(variables(kLive)[kScratch], value);
  if (failed(action(Abstract::ofItems(Kind::Place, {cellOf(kScratch)}))))
    return failure();
  return std::exchange(variables(kLive)[kScratch], saved);
}

FailureOr<Interpreter::Source> Interpreter::narrow(Source source, Abstracts keys) {
  if (source.kind != Source::Found)
    return source;
  std::vector<Abstract> steps = source.place.items();
  for (const Abstract &key : keys) {
    if (steps.front().is(Kind::Cell)) {
      steps.push_back(key);
      continue;
    }
    KERN_TRY(part, key.is(Kind::String) ? field(steps.front(), cast<StringAttr>(key.constant))
                                        : subview(steps.front(), key, 0));
    steps.front() = part;
  }
  source.place = source.place.withItems(std::move(steps));
  return source;
}

FailureOr<Interpreter::Source> Interpreter::sourceOf(Value expression, bool inMemoryToo) {
  if (auto parameter = dyn_cast_if_present<BlockArgument>(expression))
    return Source{isa<FuncOp>(parameter.getOwner()->getParentOp()) ? Source::Unreachable : Source::Copy};
  Operation *op = expression ? expression.getDefiningOp() : nullptr;
  if (!op || isa<ProvidedOp>(op))
    return Source{Source::Unreachable};
  if (auto reading = dyn_cast<ReadOp>(op)) {
    auto var = reading.getVariable().getDefiningOp<VarOp>();
    unsigned slot = slots.lookup(var);
    if (var.getTemporary() || outlivedSlots.contains(slot))
      return Source{Source::Unreachable};
    if (assignedAt.lookup(slot) > readAt.lookup(expression))
      return Source{Source::Copy};
    std::optional<int64_t> isElsewhere = namesPlace(slot).integer();
    if (!isElsewhere)
      return Source{.kind = Source::Undecided, .flag = references[slot].flag};
    return Source{.kind = Source::Found,
                  .place = *isElsewhere ? references[slot].place : Abstract::ofItems(Kind::Place, {cellOf(slot)}),
                  .mayBeStale = changedAt > readAt.lookup(expression)};
  }
  if (!isa<GetOp, LoadOp>(op))
    return Source{Source::Copy};

  Abstract base = values.lookup(op->getOperand(0));
  SmallVector<Abstract> keys = spreadTuples(operandsOf(op->getOperands().drop_front()));
  if (base.viewType())
    return inMemoryToo ? narrow({Source::Found, Abstract::ofItems(Kind::Place, {base})}, keys) : Source{Source::Copy};
  if (auto access = dyn_cast<GetOp>(op)) {
    auto name = dyn_cast<StringAttr>(access.getKey());
    auto structure = dyn_cast_if_present<StructType>(base.type);
    if (name && !hasField(base, name))
      return Source{Source::Unreachable};
    if (int64_t position = name ? 0 : cast<IntegerAttr>(access.getKey()).getInt(); !name && !structure)
      keys.push_back(index(position));
    else
      keys.push_back(Abstract::ofKind(Kind::String, name ? name : structure.getFieldNames()[position]));
  } else if (findOperator(base, "load") || findOperator(base, "items")) {
    return Source{Source::Unreachable};
  }
  KERN_TRY(whole, sourceOf(op->getOperand(0), inMemoryToo));
  return narrow(whole, keys);
}

Interpreter::Result Interpreter::refreshed(const Abstract &argument) {
  if (changedAt == 0 || !isChangeable(argument))
    return argument;
  KERN_TRY(source, sourceOf(argument.origin.expression, /*inMemoryToo=*/false));
  if (source.kind != Source::Found || !source.mayBeStale)
    return argument;
  KERN_TRY(current, readPlace(source.place));
  current.origin = argument.origin;
  return current;
}

//===----------------------------------------------------------------------===//
// Cells across calls
//===----------------------------------------------------------------------===//

static Abstract mapCells(const Abstract &value, function_ref<Abstract(unsigned)> map) {
  if (value.isVariable())
    return map(value.slot);
  if (!value.holds([](const Abstract &part) { return part.isVariable(); }))
    return value;
  return mapItems(value, [&](const Abstract &item) { return mapCells(item, map); });
}

SmallVector<unsigned> Interpreter::handOverCells(std::vector<Abstract> &arguments) {
  SmallVector<unsigned> handed;
  // The value of one variable may name others, so the list grows as it is read.
  for (size_t next = 0; next < arguments.size(); ++next) { // NOLINT(modernize-loop-convert)
    size_t before = handed.size();
    arguments[next] = mapCells(arguments[next], [&](unsigned slot) {
      if (!is_contained(handed, slot))
        handed.push_back(slot);
      return cellOf(kFirstCell + (find(handed, slot) - handed.begin()));
    });
    for (unsigned slot : drop_begin(handed, before))
      arguments.emplace_back(variables(kLive)[slot]).pending = false;
  }
  return handed;
}

Interpreter::Result Interpreter::takeBackCells(const Abstract &outputs, ArrayRef<unsigned> handed) {
  Abstract own = mapCells(outputs, [&](unsigned slot) { return cellOf(handed[slot - kFirstCell]); });
  for (auto [slot, value] : zip_equal(handed, own.items().drop_front()))
    if (!value.is(Kind::Dead) && failed(change(slot, value)))
      return failure();
  return own.items().front();
}

/// Puts in place of each of the function's own variables its last value. `open` are those that are being replaced.
Abstract Interpreter::outlive(const Abstract &value, SmallVectorImpl<unsigned> &open) {
  return mapCells(value, [&](unsigned slot) {
    if (slot < kFirstCell + cellCount)
      return cellOf(slot);
    Abstract last = variables(kLive)[slot];
    last.pending = false;
    if (last.is(Kind::Conflict) || is_contained(open, slot)) {
      std::string why = last.is(Kind::Conflict) ? whyConflict(last) : "holds a function that refers back to it";
      last = Abstract::ofKind(Kind::Unusable,
                              builder.getStringAttr("this variable of a function that has returned " + why));
    }
    open.push_back(slot);
    last = outlive(last, open);
    open.pop_back();
    return Abstract::ofItems(Kind::Cell, {last});
  });
}

Abstract Interpreter::outputsWith(const Abstract &result) {
  std::vector<Abstract> outputs = {result};
  append_range(outputs, variables(kLive).slice(kFirstCell, cellCount));
  SmallVector<unsigned> open;
  for (Abstract &output : outputs) {
    output = outlive(output, open);
    output.pending = false;
  }
  return Abstract::ofItems(Kind::Outputs, std::move(outputs));
}

//===----------------------------------------------------------------------===//
// Hidden arguments
//===----------------------------------------------------------------------===//

LogicalResult Interpreter::provide(StringAttr key, const Abstract &given) {
  SmallVector<unsigned> open;
  Abstract value = outlive(given, open);
  if (!engine.provided.try_emplace(key, withHoles(value)).second)
    return error() << "the kernel provides " << quote(key) << " twice";
  mode.provider = engine.kernelNumber;
  hidden[key] = value;
  return success();
}

Interpreter::Result Interpreter::provided(StringAttr key) {
  if (const auto *found = hidden.find(key); found != hidden.end())
    return found->second;
  if (!entry || mode.provider == 0 || !engine.provided.contains(key))
    return error() << "nothing is provided as " << quote(key) << " here; the kernel needs a kern.provide, and only "
                   << "generic functions pass it on";
  return hidden[key] = addParameters(*entry, engine.provided[key], loc);
}

} // namespace kern
