// Runs one generic function on what is known of its arguments, and emits concrete SSA for the rest. This is kern's
// only type checker.
#pragma once

#include "Specializer.h"

/// Declares `name` as the value of a FailureOr, or returns its failure.
#define KERN_TRY(name, expression)                                                                                     \
  auto name##OrFailure = (expression);                                                                                 \
  if (mlir::failed(name##OrFailure))                                                                                   \
    return mlir::failure();                                                                                            \
  auto &name = *name##OrFailure // NOLINT(bugprone-macro-parentheses)

namespace kern {

class Interpreter {
public:
  using Result = mlir::FailureOr<Abstract>;
  using Abstracts = llvm::ArrayRef<Abstract>;

  /// Emits at the insertion point of `builder`.
  Interpreter(Specializer &engine, Specializer::Mode mode, const mlir::OpBuilder &builder, mlir::Location loc)
      : engine(engine), mode(std::move(mode)), builder(builder), loc(loc) {}

  /// Runs the body, and gives what it returns.
  Result run(RoutineOpInterface routine, Abstracts arguments);

  /// After `run`: a raise, if no path returns.
  [[nodiscard]] RaiseOp certainRaise() const { return lastRaise; }

  /// Calls a function value, or a type. The last arguments go to `keywords`.
  Result apply(const Abstract &callee, Abstracts arguments, llvm::ArrayRef<mlir::Attribute> keywords = {});

  /// What is known of a concrete value.
  Abstract known(mlir::Value value);
  /// The value as `type`: a number converts as a cast does.
  mlir::FailureOr<mlir::Value> valueAs(const Abstract &abstract, mlir::Type type);
  /// Appends, for each hole of `shape`, the part of `abstract` that fills it.
  mlir::LogicalResult appendValues(const Abstract &shape, const Abstract &abstract,
                                   llvm::SmallVectorImpl<mlir::Value> &values);

private:
  using Kind = Abstract::Kind;
  using Action = llvm::function_ref<mlir::LogicalResult()>;

  mlir::InFlightDiagnostic error() { return engine.error(loc); }
  llvm::SmallVector<Abstract> operandsOf(mlir::ValueRange operands);

  // Values.cpp
  mlir::Value materialize(const Abstract &abstract);
  Abstract index(int64_t number);
  Abstract boolean(bool truth);
  Abstract zero(mlir::Type type);
  /// An explicit conversion. A weak integer must fit.
  Result convert(const Abstract &abstract, mlir::Type type);
  Result toIndex(const Abstract &abstract, llvm::StringRef role);
  Result truth(const Abstract &abstract);
  Result choose(const Abstract &condition, const Abstract &x, const Abstract &y);
  mlir::FailureOr<mlir::Type> toType(const Abstract &abstract);
  void require(const Abstract &condition, llvm::StringRef message, Abstracts values = {}, bool bounds = false);

  /// Emits an op whose type follows from its operands, or folds it.
  template <typename Op, typename... Operands>
  Abstract emit(const Operands &...operands) {
    return known(builder.createOrFold<Op>(loc, lower(operands)...));
  }
  mlir::Value lower(const Abstract &abstract) { return materialize(abstract); }
  template <typename Other>
  Other lower(Other other) {
    return other;
  }

  // Numerics.cpp
  Result numeric(NumericOpInterface op, llvm::SmallVector<Abstract> operands);
  Result weakNumeric(mlir::Operation *op, Abstracts operands);
  Result shiftCount(const Abstract &count, mlir::Type type);
  Result compare(Predicate predicate, const Abstract &x, const Abstract &y);
  Result compareNumbers(Predicate predicate, const Abstract &x, const Abstract &y);
  Result compareTuples(Predicate predicate, Abstracts x, Abstracts y);
  Result bitcast(const Abstract &x, mlir::Type type);

  // Access.cpp
  mlir::FailureOr<std::vector<Abstract>> itemsOf(const Abstract &aggregate);
  Result length(const Abstract &abstract);
  Result get(const Abstract &aggregate, mlir::Attribute key);
  Result set(const Abstract &aggregate, mlir::Attribute key, const Abstract &value);
  Result subscript(const Abstract &base, Abstracts keys);
  Result pick(Abstracts items, const Abstract &key);
  Result position(const Abstract &key, const Abstract &extent);
  Result checkedPosition(const Abstract &key, size_t count);
  Result update(const Abstract &base, Abstracts path, const Abstract &value);
  mlir::FailureOr<llvm::SmallVector<mlir::Value>> positions(const Abstract &view, Abstracts keys);
  mlir::LogicalResult store(const Abstract &view, Abstracts keys, const Abstract &value);
  mlir::LogicalResult storeAll(const Abstract &view, const Abstract &value);

  // Views.cpp
  mlir::FailureOr<ViewType> toView(const Abstract &abstract);
  Abstract extent(const Abstract &view, int64_t axis);
  Abstract size(const Abstract &view);
  Result subview(const Abstract &view, const Abstract &key, int64_t axis);
  Result slice(SliceOp op);
  Result transpose(const Abstract &view, mlir::DenseI64ArrayAttr order);
  Result reshape(const Abstract &view, Abstracts extents);
  Result reinterpret(const Abstract &view, mlir::Type element);
  Result field(const Abstract &view, mlir::StringAttr name);
  Result local(const Abstract &shape, const Abstract &type);

  // Groups.cpp
  Result inGroup(mlir::Operation &op, Abstracts operands);
  Result locate(mlir::Operation &op, Abstracts operands);
  Result shared(const Abstract &shape, const Abstract &type);
  mlir::FailureOr<mlir::Value> pack(const Abstract &shape, const Abstract &value);
  Abstract unpack(const Abstract &shape, mlir::Value packed);
  Result applyApart(const Abstract &callee, Abstracts arguments);
  Result combine(mlir::Operation &op, const Abstract &value, const Abstract &callee, const Abstract &identity);

  // Atomics.cpp
  Result atomic(AtomicOp op);
  Result atomicUpdate(AtomicOp load, const Abstract &callee, Order order);
  Result transfer(mlir::Operation &op, Abstracts operands);
  template <typename Choice>
  mlir::FailureOr<Choice> choice(mlir::Value name, Choice otherwise, llvm::StringRef expected);

  // Calls.cpp
  mlir::FailureOr<std::vector<Abstract>> bind(llvm::StringRef callee, llvm::ArrayRef<mlir::Attribute> names,
                                              mlir::DictionaryAttr defaults, Abstracts arguments,
                                              llvm::ArrayRef<mlir::Attribute> keywords);
  Result construct(mlir::Type type, Abstracts arguments, llvm::ArrayRef<mlir::Attribute> keywords);
  Result call(mlir::StringAttr name, Abstracts arguments, llvm::ArrayRef<mlir::Attribute> keywords,
              const Specializer::Mode &calleeMode);
  Result callConcrete(FuncOp callee, Abstracts arguments, const Specializer::Mode &calleeMode);

  // Statements.cpp
  mlir::LogicalResult execute(mlir::Operation &op);
  Result evaluate(mlir::Operation &op);
  Result foreign(mlir::Operation *op, mlir::ValueRange arguments, mlir::Value typeValue);
  mlir::LogicalResult report(mlir::Operation *op, llvm::StringRef message, mlir::ValueRange values);
  mlir::LogicalResult format(const Abstract &abstract, bool nested, std::string &message,
                             llvm::SmallVectorImpl<Abstract> &numbers);

  // ControlFlow.cpp
  //
  // `break`, `continue` and `return` become flags. Each kind of exit keeps its own copy of the variables, so that a
  // path that has left does not widen the types of those that go on. The state is the fields below, then the three
  // copies, in one vector, so that paths join field by field.
  enum Field : uint8_t { kRunning, kLeftLoop, kContinued, kReturned, kResult, kFieldCount };
  enum Copy : uint8_t { kLive, kAtBreak, kAtContinue, kCopyCount };
  using State = std::vector<Abstract>;
  /// Gets the counter of a counted loop.
  using LoopBody = llvm::function_ref<mlir::LogicalResult(const Abstract &)>;

  llvm::MutableArrayRef<Abstract> variables(Copy copy);
  Abstract &variable(mlir::Value slot) { return variables(kLive)[slots.lookup(slot)]; }
  void moveVariables(Copy from, Copy to);
  void startRunning();
  mlir::LogicalResult leaveLoop();
  mlir::LogicalResult leaveIteration();
  mlir::LogicalResult leaveFunction(const Abstract &result);
  mlir::LogicalResult endPath();
  mlir::LogicalResult runRegion(mlir::Region &region);
  mlir::LogicalResult runOps(mlir::Block::iterator begin, mlir::Block::iterator end);
  mlir::LogicalResult branch(Abstract condition, Action ifTrue, Action ifFalse);
  mlir::LogicalResult ifRunning(Action action);
  mlir::LogicalResult mergeContinues();
  mlir::LogicalResult finishLoop();
  mlir::LogicalResult runLoop(mlir::Operation *op, Abstracts bounds, LoopBody body);
  mlir::LogicalResult runWhile(WhileOp op);
  mlir::LogicalResult runFor(ForOp op);
  mlir::LogicalResult runUnrolled(ForOp op, int64_t count, llvm::function_ref<Result(int64_t)> item);
  Abstract tripCount(const Abstract &range);

  Specializer &engine;
  Specializer::Mode mode;
  mlir::OpBuilder builder;
  mlir::Location loc;
  llvm::DenseMap<mlir::Value, Abstract> values;
  llvm::DenseMap<mlir::Value, unsigned> slots;
  State state;
  RaiseOp lastRaise;
  /// Counts the paths that were cut short, because they read a variable whose type is not known yet.
  int64_t pendingReads = 0;
  unsigned lastPendingRead = 0;
};

/// `keys`, with the items of each tuple in its place.
llvm::SmallVector<Abstract> spreadTuples(llvm::ArrayRef<Abstract> keys);

} // namespace kern
