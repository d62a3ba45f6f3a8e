// Runs one generic function on what is known of its arguments, and emits concrete SSA for the rest. This is kern's
// only type checker.
#pragma once

#include "Specializer.h"
#include "State.h"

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

  /// Emits at the insertion point of `builder`. Provided values become arguments of `entry`, if there is one.
  Interpreter(Specializer &engine, Specializer::Mode mode, const mlir::OpBuilder &builder, mlir::Location loc,
              mlir::Block *entry = nullptr)
      : engine(engine), mode(std::move(mode)), builder(builder), loc(loc), entry(entry) {}

  /// Runs the body on its parameters and then its cells, and gives its Outputs.
  Result run(RoutineOpInterface routine, Abstracts arguments);

  /// After `run`: what callers must know, besides the function and its result.
  [[nodiscard]] Specializer::Specialization findings() const;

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
  Abstract operand(mlir::Value value);
  llvm::SmallVector<Abstract> operandsOf(mlir::ValueRange operands);
  /// Of an operand that may be null.
  Abstract orNone(mlir::Value value) { return value ? values.lookup(value) : Abstract::ofKind(Kind::None); }
  void define(mlir::Value value, Abstract abstract);

  // Values.cpp
  mlir::Value materialize(const Abstract &abstract);
  Abstract index(int64_t number);
  Abstract boolean(bool truth);
  Abstract zero(mlir::Type type);
  Result bundle(Kind kind, Abstracts items, mlir::Attribute constant = {});
  /// An explicit conversion. A weak integer must fit.
  Result convert(const Abstract &abstract, mlir::Type type);
  Result toIndex(const Abstract &given, llvm::StringRef role);
  Result truth(const Abstract &given);
  Result choose(const Abstract &condition, const Abstract &x, const Abstract &y);
  mlir::FailureOr<mlir::Type> toType(const Abstract &abstract);
  void require(const Abstract &condition, llvm::StringRef message, Abstracts numbers = {}, bool bounds = false);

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
  Result sequenceArithmetic(mlir::Operation *op, const Abstract &x, const Abstract &y);
  Result weakNumeric(mlir::Operation *op, Abstracts operands);
  Result shiftCount(const Abstract &count, mlir::Type type);
  Result compare(Predicate predicate, const Abstract &left, const Abstract &right);
  Result compareNumbers(Predicate predicate, const Abstract &x, const Abstract &y);
  Result compareTuples(Predicate predicate, Abstracts x, Abstracts y);
  Result bitcast(const Abstract &x, mlir::Type type);

  // Access.cpp
  /// The items or fields of a tuple, record, array or struct.
  std::vector<Abstract> partsOf(const Abstract &aggregate);
  mlir::FailureOr<std::vector<Abstract>> itemsOf(const Abstract &aggregate);
  mlir::LogicalResult unpack(UnpackOp op);
  Result length(const Abstract &given);
  Result get(const Abstract &aggregate, mlir::Attribute key);
  Result set(const Abstract &aggregate, mlir::Attribute key, const Abstract &value);
  Result subscript(const Abstract &base, Abstracts keys);
  Result pick(Abstracts items, const Abstract &key);
  Result position(const Abstract &key, const Abstract &extent);
  Result checkedPosition(const Abstract &key, size_t count);
  Result update(const Abstract &base, Abstracts path, const Abstract &value);
  mlir::LogicalResult updateMemory(Abstract view, Abstracts path, const Abstract &value);
  Result updateField(const Abstract &base, Abstracts path, const Abstract &value);
  mlir::FailureOr<llvm::SmallVector<mlir::Value>> positions(const Abstract &view, Abstracts keys);
  mlir::LogicalResult store(const Abstract &view, Abstracts keys, const Abstract &value, bool streaming = false);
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

  // Programs.cpp
  Result onHost(mlir::Operation &op, Abstracts operands);
  Result scratch(ScratchOp op, Abstracts operands);
  mlir::LogicalResult dispatch(DispatchOp op);
  mlir::LogicalResult algorithm(AlgorithmOpInterface op);
  template <typename Op, typename... Options>
  mlir::FailureOr<mlir::Operation *> fold(Op op, mlir::Value input, mlir::Value output, Options... options);
  mlir::LogicalResult fillCallback(mlir::Region &region, const Abstract &callee, mlir::TypeRange parameters,
                                   mlir::Type result);

  // Elementwise.cpp
  Result retype(Abstracts operands);
  /// `type` may be null.
  bool isElementwise(mlir::Type type);
  /// Dead unless the operands are such structs, and perhaps numbers.
  Result elementwise(NumericOpInterface op, Abstracts operands);
  Result fromComponents(StructType type, Abstracts arguments);
  Result onItems(NumericOpInterface op, Abstracts operands);

  // Atomics.cpp
  Result atomic(AtomicOp op);
  Result atomicOnItems(AtomicOp op, const Abstract &view, const Abstract &value);
  Result atomicAt(AtomicOp op, const Abstract &view, Abstracts keys, Abstracts given);
  Result atomicUpdate(AtomicOp load, const Abstract &callee, Order order);
  Result transfer(mlir::Operation &op, Abstracts operands);
  template <typename Choice>
  mlir::FailureOr<Choice> choice(mlir::Value name, Choice otherwise, llvm::StringRef expected);

  // Calls.cpp
  struct Signature {
    llvm::StringRef name;
    llvm::ArrayRef<mlir::Attribute> names;
    mlir::DictionaryAttr defaults;
    std::optional<size_t> variadic;
    std::optional<size_t> positional;
    /// The first arguments, which a closure has bound, and which users therefore do not count.
    size_t captures = 0;
  };
  /// A call that is ready to emit. The arguments end with the values of the slots that are handed over.
  struct Invocation {
    std::vector<Abstract> arguments;
    std::vector<Abstract> shapes;
    llvm::SmallVector<unsigned> handed;
    Specializer::Specialization made;

    /// Whether the callee assigns the variable in the caller's `slot`.
    [[nodiscard]] bool assigns(unsigned slot) const;
  };
  mlir::FailureOr<std::vector<Abstract>> bind(const Signature &signature, Abstracts arguments,
                                              llvm::ArrayRef<mlir::Attribute> keywords);
  Result runApply(ApplyOp op, Abstracts operands);
  Result call(mlir::StringAttr name, Abstracts arguments, llvm::ArrayRef<mlir::Attribute> keywords,
              const Specializer::Mode &calleeMode, size_t captures = 0);
  mlir::FailureOr<Invocation> prepare(FuncOp callee, std::vector<Abstract> arguments,
                                      const Specializer::Mode &calleeMode);
  Result invoke(const Invocation &invocation);
  /// `trial` is the same call with values.
  Result callWithPlaces(FuncOp callee, Abstracts arguments, const Invocation &trial,
                        const Specializer::Mode &calleeMode);
  Result callConcrete(FuncOp callee, Abstracts arguments, const Specializer::Mode &calleeMode);

  // Classes.cpp
  ClassOp classOf(const Abstract &object);
  ClassOp asClass(const Abstract &value);
  Abstract typeOf(const Abstract &value);
  Result makeRecord(ClassOp owner, mlir::ArrayAttr names, Abstracts fields);
  Result construct(const Abstract &callee, Abstracts arguments, llvm::ArrayRef<mlir::Attribute> keywords);
  mlir::StringAttr findMethod(const Abstract &object, llvm::StringRef name);
  /// A property, method or member of an object or a class. Dead if there is none.
  Result classAttribute(const Abstract &object, mlir::StringAttr name);
  bool hasAttribute(const Abstract &object, mlir::StringAttr name);
  /// Whether assigning to `object[key]` is the business of its class.
  bool handlesKey(const Abstract &object, const Abstract &key);
  mlir::LogicalResult updateThroughClass(const Abstract &place, Abstracts path, const Abstract &value);
  mlir::StringAttr findOperator(const Abstract &object, const llvm::Twine &name);
  Result callMethod(mlir::StringAttr method, Abstracts arguments);
  Result tryOperator(const llvm::Twine &name, Abstracts arguments);
  Result tryArithmetic(mlir::Operation *op, llvm::StringRef name, Abstracts operands);
  Result tryComparison(Predicate predicate, const Abstract &x, const Abstract &y);
  Result asNumber(const Abstract &object, llvm::ArrayRef<llvm::StringRef> operators);
  Result asItems(const Abstract &object);
  Result same(const Abstract &x, const Abstract &y);
  Result extends(const Abstract &derived, const Abstract &base);
  Result evaluateClassOp(mlir::Operation &op, Abstracts operands);

  // Variables.cpp
  /// A variable that names what the caller passed.
  struct Reference {
    /// Dead if the caller passed a value, and has yet to learn whether that is changed.
    Abstract place;
    unsigned parameter = 0;
    /// The slot that says whether it has not been assigned since; 0 if it never is.
    unsigned flag = 0;
  };
  /// Where the value of an expression lives.
  struct Source {
    enum : uint8_t {
      Found,
      Copy,        ///< Nothing else can see it.
      Unreachable, ///< Something else can, but a change would not get there.
      Undecided,   ///< It depends on the slot `flag`, at run time.
    } kind;
    Abstract place;
    unsigned flag = 0;
    /// Whether something has been changed since the expression read its variable.
    bool mayBeStale = false;
  };
  mlir::LogicalResult declareVariables(RoutineOpInterface routine, Abstracts arguments);
  void declare(VarOp var);
  Abstract namesPlace(unsigned slot);
  Result read(VarOp var);
  mlir::LogicalResult assign(VarOp var, mlir::Value source);
  mlir::LogicalResult modify(VarOp var, Abstracts path, const Abstract &value);
  Result capture(VarOp var);
  mlir::LogicalResult refuseOutlived();
  mlir::LogicalResult change(unsigned slot, const Abstract &value);
  Result readPlace(const Abstract &place);
  mlir::LogicalResult writePlace(const Abstract &place, Abstracts path, const Abstract &value);
  Result inScratch(const Abstract &value, llvm::function_ref<mlir::LogicalResult(const Abstract &)> action);
  mlir::FailureOr<Source> narrow(Source source, Abstracts keys);
  /// An element of a view counts as a copy, unless `inMemoryToo`.
  mlir::FailureOr<Source> sourceOf(mlir::Value expression, bool inMemoryToo);
  /// An argument as it is now: evaluating a later one may have changed its variable.
  Result refreshed(const Abstract &argument);
  /// Renumbers the cells for the callee, and appends their values. Gives the slots that they have here.
  llvm::SmallVector<unsigned> handOverCells(std::vector<Abstract> &arguments);
  /// Gives the result.
  Result takeBackCells(const Abstract &outputs, llvm::ArrayRef<unsigned> handed);
  Abstract outlive(const Abstract &value, llvm::SmallVectorImpl<unsigned> &open);
  Abstract outputsWith(const Abstract &result);
  mlir::LogicalResult provide(mlir::StringAttr key, const Abstract &given);
  Result provided(mlir::StringAttr key);

  // Reports.cpp
  /// Text, with a number between each piece and the next.
  struct Message {
    llvm::SmallVector<std::string> pieces;
    llvm::SmallVector<Abstract> numbers;
  };
  mlir::LogicalResult format(const Abstract &given, bool nested, Message &message);
  mlir::FailureOr<Message> compose(llvm::StringRef text, mlir::ValueRange operands);
  mlir::LogicalResult failUnless(const Abstract &holds, const Message &message, bool bounds);
  mlir::LogicalResult runPrint(PrintOp op);
  mlir::LogicalResult runAssert(AssertOp op);
  mlir::LogicalResult runRaise(RaiseOp op);
  mlir::LogicalResult runRefuse(RefuseOp op);

  // Statements.cpp
  mlir::LogicalResult execute(mlir::Operation &op);
  Result evaluate(mlir::Operation &op);
  mlir::LogicalResult verifyEmitted(mlir::Operation *op);
  Result foreign(mlir::Operation *op, mlir::ValueRange arguments, mlir::Value typeValue);

  // ControlFlow.cpp and Loops.cpp
  //
  // `break`, `continue` and `return` become flags. Each kind of exit keeps its own copy of the variables, so that a
  // path that has left does not widen the types of those that go on. The state is the fields below, then the three
  // copies, in one vector, so that paths join field by field.
  enum Field : uint8_t { kRunning, kLeftLoop, kContinued, kReturned, kResult, kFieldCount = State::kPage };
  enum Copy : uint8_t { kLive, kAtBreak, kAtContinue, kCopyCount };
  /// Gets the counter of a counted loop.
  using LoopBody = llvm::function_ref<mlir::LogicalResult(const Abstract &)>;

  [[nodiscard]] size_t startOf(Copy copy) const { return kFieldCount + copy * size_t{slotCount}; }
  State::Slice variables(Copy copy);
  void clearVariables(Copy copy);
  void moveVariables(Copy from, Copy to);
  void startRunning();
  mlir::LogicalResult leaveLoop();
  mlir::LogicalResult leaveIteration();
  mlir::LogicalResult leaveFunction(const Abstract &outputs);
  mlir::LogicalResult endPath();
  mlir::LogicalResult runRegion(mlir::Region &region);
  mlir::LogicalResult runOps(mlir::Block &block, mlir::Block::iterator &next, mlir::Block::iterator first,
                             unsigned exits);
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
  mlir::Block *entry;
  llvm::DenseMap<mlir::Value, Abstract> values;
  llvm::DenseMap<mlir::Value, unsigned> slots;
  unsigned slotCount = 0;
  unsigned cellCount = 0;
  llvm::DenseMap<unsigned, Reference> references;
  /// The slots that hold the last value of a variable of a function that has returned.
  llvm::DenseSet<unsigned> outlivedSlots;
  llvm::SetVector<unsigned> changedParameters;
  /// When each kern.read last ran, when each slot was last assigned, and when a part of any was last changed. The unit
  /// is the engine's count of ops, and 0 is never.
  llvm::DenseMap<mlir::Value, int64_t> readAt;
  llvm::DenseMap<unsigned, int64_t> assignedAt;
  int64_t changedAt = 0;
  llvm::DenseMap<mlir::Value, bool> isInPlaceResult;
  llvm::MapVector<mlir::StringAttr, Abstract> hidden;
  State state;
  /// What a loop changed when it was last typed. Finding that out anew would double the time for each loop around it.
  llvm::DenseSet<std::pair<mlir::Operation *, unsigned>> changedByLoop;
  std::optional<Specializer::Raise> lastRaise;
  /// Counts the paths that were cut short, because they read a variable whose type is not known yet.
  int64_t pendingReads = 0;
  unsigned lastPendingRead = 0;
};

/// `keys`, with the items of each tuple in its place.
llvm::SmallVector<Abstract> spreadTuples(llvm::ArrayRef<Abstract> keys);

/// What a variable holds once it is assigned `value`.
Abstract asStored(const Abstract &value);

/// Whether a function could change a part of it, other than in memory.
bool isChangeable(const Abstract &value);

/// Of a struct or a record.
bool hasField(const Abstract &value, mlir::StringAttr name);

/// The parameter's variable, if that is marked `reference`.
VarOp referenceTo(mlir::BlockArgument parameter);

/// How users write an operator, in quotes: '+' for "add".
std::string operatorSign(llvm::StringRef mnemonic);

} // namespace kern
