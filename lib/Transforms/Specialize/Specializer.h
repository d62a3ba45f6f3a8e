// The engine that makes concrete functions from generic ones, once for each distinct tuple of arguments. Both
// --kern-specialize and --kern-remap-intrinsics use it.
#pragma once

#include "Abstract.h"
#include "kern/ABI/Target.h"
#include "kern/Transforms/CallChain.h"

#include <unordered_map>

namespace kern {

/// The rule that applies to arguments of `types`, or null. Among equals, the last wins.
RemapOp chooseRule(llvm::ArrayRef<RemapOp> rules, mlir::TypeRange types, const TargetDescription &target, bool fast);

/// Whether `attribute` is a type that is or holds f64.
bool mentionsF64(mlir::Attribute attribute);

/// Appends a name for each hole of `shape`.
void nameHoles(mlir::StringAttr name, const Abstract &shape, llvm::SmallVectorImpl<mlir::Attribute> &names);

/// The slots that every function has before those of its variables. The marker is no one's: it is dead in a copy of the
/// variables exactly when no path makes that copy. The cells are the variables that the caller has handed over.
enum FixedSlot : uint8_t { kMarker, kScratch, kFirstCell };

class Specializer {
public:
  /// Finds a function that may be called, or gives null.
  using Lookup = std::function<FuncOp(mlir::StringAttr)>;

  /// What holds for a function and all that it calls.
  struct Mode {
    bool fast = false;
    /// Null unless the kernel has explicit groups.
    mlir::DenseI64ArrayAttr groupShape;
    /// The rules within whose replacement it runs, which therefore do not apply.
    llvm::SmallVector<RemapOp, 0> suspended;
    /// The number of the kernel whose provided values it sees, or 0.
    unsigned provider = 0;
    /// It is part of a program.
    bool onHost = false;
    bool operator==(const Mode &) const = default;
  };

  /// A kernel that only calls a function.
  struct Dispatch {
    /// The shapes of the function and its arguments, as a tuple. The kernel has a parameter for each hole.
    Abstract call;
    bool fast = false;
    /// 0 for an index kernel.
    int64_t threads = 0;
    int64_t occupancy = 0;
    bool operator==(const Dispatch &) const = default;
  };

  struct Raise {
    mlir::Location loc;
    std::string message;
  };

  /// A call that is being specialized.
  struct Frame {
    RoutineOpInterface routine;
    llvm::ArrayRef<Abstract> arguments;
    mlir::Location call;

    /// Whether a front end made it up, so that users must not see it: a function or an instance without a place.
    [[nodiscard]] bool isScaffolding() const;
    [[nodiscard]] CallFrame at(mlir::Location place) const;
  };

  /// A concrete function, and the shape of what it returns: one result for each hole.
  struct Specialization {
    FuncOp function;
    /// Outputs, in which a cell that did not change is dead.
    Abstract result;
    bool namesF64 = false;
    /// Set if no path returns.
    std::optional<Raise> certainRaise;
    /// The provided values whose holes it takes after those of its arguments.
    llvm::SmallVector<mlir::StringAttr, 0> hidden;
    /// The parameters that were passed as values, but whose changes the caller must see.
    llvm::SmallVector<unsigned, 0> changedParameters;
    /// The cells that it assigns as a whole, counted from 0, and whether it changes a part of any variable.
    llvm::SmallVector<unsigned, 0> assignedCells;
    bool changesParts = false;
  };

  /// New functions go into `module`. Those of the library are made without bounds checks.
  Specializer(mlir::ModuleOp module, TargetDescription target, Lookup lookup, bool isLibrary);

  void addRule(RemapOp rule);
  void addClass(ClassOp owner) { classes[owner.getSymName()] = owner; }

  /// Adds the concrete kernel or program that `instance`, which must be outside the module, asks for.
  mlir::LogicalResult instantiate(InstanceOp instance, RoutineOpInterface generic);

  /// Starts the work for a kernel or program, after which the kernels that it dispatches are named.
  void startEntry(llvm::StringRef name);

  /// Applies the rules and `mode` to a concrete routine, and to copies of the functions that it calls.
  mlir::LogicalResult adopt(RoutineOpInterface routine, const Mode &mode);

  /// Replaces the concrete op `op` by a call of `callee` on the same operands.
  mlir::LogicalResult replaceWithCall(mlir::Operation *op, mlir::StringAttr callee, const Mode &mode);

  /// The functions made since the last call.
  llvm::SmallVector<FuncOp> takeNewFunctions() { return std::exchange(newFunctions, {}); }

  // The rest serves the Interpreter.

  /// `arguments` are shapes, of the parameters and then of the cells. They are ignored if `source` is concrete.
  mlir::FailureOr<Specialization> specialize(FuncOp source, std::vector<Abstract> arguments, const Mode &mode,
                                             mlir::Location call);

  mlir::FailureOr<KernelOp> makeKernel(const Dispatch &request, mlir::Location loc);

  /// Adds a concrete function to the module, under a free name like `name`.
  void insert(FuncOp function, llvm::StringRef name);
  /// The same for one that takes over `body`, which ends with a kern.return and uses nothing from outside.
  FuncOp makeFunction(mlir::Region &body, llvm::StringRef name, mlir::Location loc);
  /// A concrete function of the module, or null.
  FuncOp findMade(llvm::StringRef name) { return symbols.lookup<FuncOp>(name); }

  /// The named operator, if all that `block` does is to apply one to `x` and `y`, giving `result`.
  std::optional<Combiner> recognize(mlir::Block &block, mlir::Value result, mlir::Value x, mlir::Value y);

  /// The rule for a function's name or an op's name. `mode` becomes that of the replacement.
  RemapOp findRule(mlir::Attribute subject, llvm::ArrayRef<Abstract> arguments, Mode &mode);

  [[nodiscard]] ClassOp lookupClass(llvm::StringRef name) const { return classes.lookup(name); }
  /// The class of a struct type, or null. `type` may be null.
  [[nodiscard]] ClassOp classOf(mlir::Type type) const;
  /// What `kern.literal` gives.
  [[nodiscard]] Abstract literal(mlir::Attribute value) const;

  mlir::LogicalResult reportRaise(const Raise &raise, const Frame &frame);

  /// An error with a note for each call that led here.
  mlir::InFlightDiagnostic error(mlir::Location loc);

  const TargetDescription target;
  const Lookup lookup;
  const bool isLibrary;
  /// The work done for the current kernel, which is limited so that a refusal comes within seconds.
  int64_t unrolledCopies = 0;
  int64_t interpretedOps = 0;
  int64_t specializations = 0;
  /// Whether the current kernel has asked for f64, with an argument, a cast or a concrete function.
  bool namesF64 = false;
  /// The current kernel's number, from 1, and the shapes of what it has provided.
  unsigned kernelNumber = 0;
  llvm::DenseMap<mlir::StringAttr, Abstract> provided;

private:
  struct Key {
    mlir::Operation *source;
    std::vector<Abstract> arguments;
    Mode mode;
    bool operator==(const Key &) const = default;
  };
  struct KeyHash {
    size_t operator()(const Key &key) const { return llvm::hash_combine(key.source, llvm::ArrayRef(key.arguments)); }
  };

  mlir::FailureOr<Specialization> build(const Key &key);
  /// Adds the routine that an instance asks for, without a body.
  mlir::FailureOr<RoutineOpInterface> declare(InstanceOp instance, RoutineOpInterface generic, mlir::ArrayAttr names,
                                              const Mode &mode);

  mlir::ModuleOp module;
  mlir::SymbolTable symbols;
  llvm::StringMap<unsigned> nameCounts;
  llvm::DenseMap<mlir::Attribute, llvm::SmallVector<RemapOp>> rules;
  llvm::StringMap<ClassOp> classes;
  /// One without a function is still being made.
  std::unordered_map<Key, Specialization, KeyHash> made;
  llvm::SmallVector<Frame> stack;
  llvm::SmallVector<FuncOp> newFunctions;
  std::string entryName;
  /// Those of the current entry.
  llvm::SmallVector<std::pair<Dispatch, KernelOp>> dispatched;
};

} // namespace kern
