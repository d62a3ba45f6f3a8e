// Functions, kernels and programs; what is asked of them; and the ops that report to the host.
#ifndef KERN_DIALECT_FUNCTIONOPS_TD
#define KERN_DIALECT_FUNCTIONOPS_TD

include "kern/Dialect/Interfaces.td"

class Kern_RoutineOp<string mnemonic, dag options>
    : Kern_Op<mnemonic, [IsolatedFromAbove, NoTerminator, Kern_RoutineOpInterface,
                         DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let arguments = !con((ins SymbolNameAttr:$sym_name, StrArrayAttr:$names), options);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def Kern_FuncOp : Kern_RoutineOp<"func", (ins OptionalAttr<TypeArrayAttr>:$result_types,
                                              OptionalAttr<DictionaryAttr>:$defaults, UnitAttr:$outline,
                                              OptionalAttr<I64Attr>:$variadic, OptionalAttr<I64Attr>:$positional)> {
  let summary = "A function that kernels call";
  let description = [{
    A generic function returns one value, which is `none` if it just ends. `defaults = {scale = @two}` names functions
    without parameters that give the defaults. With `variadic = 1`, parameter 1 takes the remaining arguments as a
    tuple. With `positional = 2`, only the first two can be given without a keyword. A concrete function has typed
    parameters or an arrow, and ends with its only `kern.return`.

    Calls are inlined, unless the function is marked `outline`: it then stays scalar and out of the way, which suits a
    rare slow path. The mark counts only on a function that takes and gives numbers, and cannot fail or print.

    ```mlir
    kern.func @twice(%x) { ... }
    kern.func @twice_f32(%x: f32) -> f32 { ... }
    ```
  }];
  let extraClassDeclaration = "::llvm::SmallVector<::mlir::Type> getResults();";
}

defvar kernelOptions = (ins UnitAttr:$fast_math, UnitAttr:$unchecked,
                            OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$group_size,
                            OptionalAttr<DenseI64ArrayAttr>:$group_shape,
                            OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$occupancy);

def Kern_KernelOp : Kern_RoutineOp<"kernel", !con(kernelOptions, (ins
    ConfinedAttr<I64Attr, [IntMinValue<0>, IntMaxValue<3>]>:$index_count,
    OptionalAttr<Kern_VariantAttr>:$variant, OptionalAttr<DenseI64ArrayAttr>:$aligned, UnitAttr:$internal))> {
  let summary = "Runs once for each index, in any order";
  let description = [{
    The indices, in brackets, are `si64`, and the last is the fastest. A generic kernel with one of them can be launched
    over any of 1 to 3 axes; with several, it gets a tuple.

    A kernel without brackets has explicit groups, and is launched over their number along each axis. It is concrete if
    it has a `group_shape`, of 1 to 3 axes; otherwise its instances give one. `occupancy` asks for so few registers that
    this many groups fit on one compute unit, and changes no result.

    `fast_math` allows fusing, reordering and hardware approximations. `unchecked` turns bounds checks off.
    `group_size` is a hint that changes no result. `--kern-insert-checks` sets `variant`, and lists in `aligned`
    the parameters whose rows a fast variant takes to be aligned for the target's widest access. Only programs
    can launch a kernel that is `internal`.

    ```mlir
    kern.kernel @scale[%i](%a, %x) attributes {fast_math} { ... }
    kern.kernel @clear[%i: si64, %j: si64](%m: !kern.view<?x?xf32>) { ... }
    kern.kernel @tiles(%m: !kern.view<?x?xf32>) attributes {group_shape = array<i64: 8, 32>} { ... }
    ```
  }];
  let extraClassDeclaration = [{
    bool hasGroups() { return getIndexCount() == 0; }
    /// The axes of a launch. The kernel must be concrete.
    unsigned getRank() { return hasGroups() ? getGroupShapeAttr().size() : getIndexCount(); }
    ::llvm::ArrayRef<::mlir::BlockArgument> getIndices() { return getBlock().getArguments().take_front(getIndexCount()); }
    ::llvm::ArrayRef<::mlir::BlockArgument> getParameters() {
      return getBlock().getArguments().drop_front(getIndexCount());
    }
  }];
}

def Kern_ProgramOp : Kern_RoutineOp<"program", (ins
    DefaultValuedAttr<ConfinedAttr<I64Attr, [IntMinValue<0>, IntMaxValue<3>]>, "0">:$index_count)> {
  let summary = "Launches kernels, from the host";
  let description = [{
    A program may compute with integers and `i1`, read the extents of views, branch, run counted loops, and use scratch
    and the algorithms. It never reads a view's elements, so the runtime queues all its launches without waiting. If a
    `kern.assert` in it fails, the launch is refused and nothing is queued. A concrete one with brackets is launched as a
    kernel is, and gets the extents of the index space there. A generic one needs an instance with empty brackets.
  }];
}

def Kern_InstanceOp : Kern_Op<"instance", !listconcat([Symbol], [DeclareOpInterfaceMethods<SymbolUserOpInterface>])> {
  let summary = "Asks for a generic kernel or program at given types";
  let description = [{
    The brackets hold one `si64` for each axis of the index space. Each argument is the type of a run-time value, or
    `const` and a literal. The options add to the kernel's own. A kernel with explicit groups needs a `group_shape`.

    ```mlir
    kern.instance @saxpy_f32 = @saxpy[si64](f32, !vec, !vec)
    kern.instance @map_abs = @map[si64](const @abs, const 3, !vec) attributes {fast_math}
    ```
  }];
  let arguments = !con((ins SymbolNameAttr:$sym_name, FlatSymbolRefAttr:$kernel,
                            ConfinedAttr<I64Attr, [IntMinValue<0>, IntMaxValue<3>]>:$rank, ArrayAttr:$arguments),
                       kernelOptions);
  let assemblyFormat = "$sym_name `=` $kernel `` custom<Axes>($rank) `` custom<Arguments>($arguments) attr-dict-with-keyword";
  let hasVerifier = 1;
}

def Kern_RemapOp : Kern_Op<"remap", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Replaces a function or a numeric op by a function";
  let description = [{
    The rule holds at any depth, but not within its own replacement. Its filters are optional: the types of the first
    arguments, the kind of target, the oldest architecture, and features, among which `"fast_math"` counts. The rule
    with the most filters wins, then the newest architecture, then the last written.

    ```mlir
    kern.remap @activate(f32) to @tanh_ptx on "cuda" since "sm_75"
    kern.remap "kern.sqrt" to @rough_root needs ["fast_math"]
    ```
  }];
  let arguments = (ins AnyAttrOf<[FlatSymbolRefAttr, StrAttr]>:$subject, OptionalAttr<TypeArrayAttr>:$types,
                       FlatSymbolRefAttr:$replacement, OptionalAttr<StrAttr>:$device, OptionalAttr<StrAttr>:$since,
                       OptionalAttr<StrArrayAttr>:$needs);
  let assemblyFormat = [{
    $subject `` custom<TypeList>($types) `to` $replacement oilist(`on` $device | `since` $since | `needs` $needs)
    attr-dict
  }];
  let hasVerifier = 1;
}

def Kern_CallOp : Kern_Op<"call", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Calls a function";
  let description = [{
    A generic function can call either kind; a concrete one calls concrete functions. Recursion must end at compile time.

    ```mlir
    %a = kern.call @twice(%x)
    %b = kern.call @twice_f32(%y) : (f32) -> f32
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$arguments);
  let results = (outs Variadic<AnyType>:$results);
  let hasCustomAssemblyFormat = 1;
}

def Kern_ReturnOp : Kern_Op<"return", [Terminator]> {
  let summary = "Leaves the function, kernel or program";
  let description = "In a generic function it may stand at any depth, and several values make a tuple.";
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, ::mlir::ValueRange()); }]>];
  let assemblyFormat = "attr-dict $values `` custom<Types>(ref($values), type($values))";
}

def Kern_LaunchOp : Kern_Op<"launch", [AttrSizedOperandSegments, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Queues a kernel, in a program";
  let description = [{
    `kern.launch @k[%n](%a, %x) : f32, !vec` names a concrete kernel or an instance. If an extent is 0 it does nothing;
    a negative one is an error.
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Variadic<SI64>:$extents, Variadic<Kern_Any>:$arguments);
  let assemblyFormat = [{
    $kernel `[` $extents `]` `` `(` $arguments `)` attr-dict `` custom<Types>(ref($arguments), type($arguments))
  }];
}

defvar format = " Each `{}` in the text stands for the next value; `{{` and `}}` are braces.";

def Kern_AssertOp : Kern_Op<"assert"> {
  let summary = "Fails unless the condition holds";
  let description = [{
    `kern.assert %ok, "{} is too large"(%n) : i1, si64`. The thread stops, and the next wait on the stream reports the
    message, which can quote three numbers at most. One marked `bounds` is a bounds check, and goes if those are off.
    In a generic function compile-time values do not count, further numbers are shown as `...`, and a condition that
    is false at compile time makes it a `kern.raise`.
  }] # format;
  let arguments = (ins Kern_Bool:$condition, StrAttr:$message, Variadic<Kern_Any>:$values, UnitAttr:$bounds);
  let assemblyFormat = [{
    (`bounds` $bounds^)? $condition `,` $message (`` `(` $values^ `)`)? attr-dict
    `` custom<AssertTypes>(ref($values), type($condition), type($values))
  }];
  let hasVerifier = 1;
}

def Kern_PrintOp : Kern_Op<"print"> {
  let summary = "Prints a line at the next wait";
  let description = [{
    `kern.print "item {}: {}"(%i, %x)`. Numbers look as they do in Python. A generic function can also print tuples,
    structs and compile-time values.
  }] # format;
  let arguments = (ins StrAttr:$message, Variadic<Kern_Any>:$values);
  let assemblyFormat = "$message (`` `(` $values^ `)`)? attr-dict `` custom<Types>(ref($values), type($values))";
  let hasVerifier = 1;
}

#endif
