// What a program does on the host besides launching: scratch memory, and the algorithms over whole arrays.
#ifndef KERN_DIALECT_PROGRAMOPS_TD
#define KERN_DIALECT_PROGRAMOPS_TD

include "kern/Dialect/Interfaces.td"

def Kern_ScratchOp : Kern_Op<"scratch", [Kern_OnHost]> {
  let summary = "An array that lasts while a program uses it";
  let description = [{
    It comes from the device's pool, starts on a multiple of 256 bytes, and is not initialized unless it is `zeroed`. It
    cannot leave the branch or loop in which it is made. A negative length is an error. A generic function also gives the
    element type.

    ```mlir
    %a = kern.scratch(%n, %t)
    %b = kern.scratch zeroed(%n) : !kern.view<?xui32>
    ```
  }];
  let arguments = (ins Variadic<Kern_Index>:$arguments, UnitAttr:$zeroed);
  let results = (outs Res<Kern_AnyView, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    (`zeroed` $zeroed^)? `` `(` $arguments `)` attr-dict `` custom<Sized>(ref($arguments), type($arguments), type($result))
  }];
  let hasVerifier = 1;
}

def Kern_ComputeUnitsOp : Kern_Op<"compute_units", [Kern_OnHost, Kern_Pure]> {
  let summary = "The threads of the CPU, or the multiprocessors of the GPU, that the program runs on";
  let description = "`kern.compute_units : si64`";
  let results = (outs Kern_Index:$result);
  let assemblyFormat = "attr-dict `` custom<Type>(type($result))";
}

def Kern_DispatchOp : Kern_Op<"dispatch", [Kern_OnHost, Kern_GenericOnly, AttrSizedOperandSegments]> {
  let summary = "Launches a function as a kernel of one axis";
  let description = [{
    `kern.dispatch %f[%n](%x, %y)` calls `f(i, x, y)` for each index. With `groups(%threads, %occupancy)`, two
    compile-time integers, the extent counts groups and there is no index; an occupancy of 0 asks for none. Whatever the
    function and its arguments hold at run time is passed to the kernel, and the rest is compiled in.
  }];
  let arguments = (ins Kern_Auto:$callee, Kern_Auto:$extent, Variadic<Kern_Auto>:$arguments, Variadic<Kern_Auto>:$groups);
  let assemblyFormat = "$callee `[` $extent `]` `` `(` $arguments `)` (`groups` `` `(` $groups^ `)`)? attr-dict";
  let hasVerifier = 1;
}

class Kern_AlgorithmOp<string mnemonic, dag options = (ins)>
    : Kern_Op<mnemonic, [Kern_OnHost, Kern_AlgorithmOpInterface, AttrSizedOperandSegments]> {
  let arguments = !con((ins Variadic<Kern_AnyView>:$inputs, Variadic<Kern_AnyView>:$outputs), options);
  string views = " $inputs `into` $outputs attr-dict `` custom<Views>(ref($inputs), ref($outputs), type($inputs), type($outputs))";
  string callbacks = [{

    A region may use any value of the program, and runs on the device any number of times, with bounds checks. A generic
    function gives a value that can be called in its place, where `none` leaves it out.
  }];
  let hasVerifier = 1;
}

class Kern_FoldOp<string mnemonic, dag options = (ins)> : Kern_AlgorithmOp<mnemonic, !con(options, (ins
    OptionalAttr<Kern_Combiner>:$combiner, Optional<Kern_Data>:$identity, Optional<Kern_Auto>:$mapValue,
    Optional<Kern_Auto>:$combineValue))> {
  let regions = (region MaxSizedRegion<1>:$map, MaxSizedRegion<1>:$combine);
  string operator = [{
    (`by` $combiner^)? (`identity` $identity^ `` custom<Type>(type($identity)))?
    `` custom<Callback>("\"map\"", $mapValue, $map) `` custom<Callback>("\"combine\"", $combineValue, $combine)
  }];
  string combining = [{
    Each element goes through `map`, or else is cast, to the output's type. The operator is named after `by`, as for
    `kern.group.reduce`, or is `combine`. It is associative, and need not commute. Floats give the same bits on every
    run with one device, but are not added from left to right. A named operator knows its identity; one that is given is
    never combined with an element.
  }] # callbacks;
}

def Kern_ReduceOp : Kern_FoldOp<"reduce"> {
  let summary = "Combines all the elements of a view";
  let description = [{
    The input has any rank, and is read in C order. The output has one element, along one axis or none. An empty input
    gives the identity, and is an error without one.

    ```mlir
    kern.reduce %x into %total : !vec, !kern.view<f32> by add map(%v: f32) { ... kern.yield %square : f32 }
    ```
  }] # combining;
  let assemblyFormat = views # operator;
}

def Kern_ScanOp : Kern_FoldOp<"scan", (ins Kern_Prefix:$prefix)> {
  let summary = "Combines the elements up to each position";
  let description = [{
    The views have one axis and one length, and are the same or do not overlap. An `exclusive` scan leaves out the
    element at the position, and starts with the identity.

    ```mlir
    kern.scan inclusive %x into %y : !vec, !vec combine(%l: f32, %r: f32) { ... kern.yield %last : f32 }
    ```
  }] # combining;
  let assemblyFormat = "$prefix" # views # operator;
}

def Kern_SortOp : Kern_AlgorithmOp<"sort", (ins UnitAttr:$descending)> {
  let summary = "Sorts keys, and perhaps a value with each, stably";
  let description = [{
    `kern.sort descending %keys, %values into %sorted, %moved : !k, !v, !k, !v`. The views have one axis and one length.
    An output is the same view as its input, or overlaps nothing. Keys are numbers or `i1`; -0 equals +0, NaN is the
    largest, and their bits are kept.
  }];
  let assemblyFormat = "(`descending` $descending^)?" # views;
}

def Kern_ArgsortOp : Kern_AlgorithmOp<"argsort", (ins UnitAttr:$descending)> {
  let summary = "The positions of keys, in the order of `kern.sort`";
  let description = "`kern.argsort %keys into %order : !k, !kern.view<?xsi64>`. The views do not overlap.";
  let assemblyFormat = "(`descending` $descending^)?" # views;
}

def Kern_HistogramOp : Kern_AlgorithmOp<"histogram", (ins Optional<Kern_Auto>:$binValue)> {
  let summary = "Counts the elements of each bin";
  let description = [{
    The input has any rank. The output is one axis of aligned `si64`, overlaps nothing, and is overwritten. `bin` gives
    the `si64` number of an element's bin; without it the elements are integers, and their own bins. Numbers outside the
    output are skipped.

    ```mlir
    kern.histogram %x into %counts : !vec, !kern.view<?xsi64> bin(%v: f32) { ... kern.yield %k : si64 }
    ```
  }] # callbacks;
  let regions = (region MaxSizedRegion<1>:$bin);
  let assemblyFormat = views # [{ `` custom<Callback>("\"bin\"", $binValue, $bin) }];
}

def Kern_SelectOp : Kern_AlgorithmOp<"select", (ins UnitAttr:$indexed, Optional<Kern_Auto>:$keepValue)> {
  let summary = "Copies the elements that pass a test, in their order";
  let description = [{
    The last output is one `si64`, and gets their number. The first gets the elements, and a second, if there are three,
    those that fail. Each of these has room for the whole input, overlaps nothing, and is left alone past what it gets.
    With `indexed`, `keep` also takes the element's position.

    ```mlir
    kern.select %x into %kept, %count : !vec, !vec, !kern.view<si64> keep(%v: f32) { ... kern.yield %yes : i1 }
    ```
  }] # callbacks;
  let regions = (region MaxSizedRegion<1>:$keep);
  let assemblyFormat = "(`indexed` $indexed^)?" # views # [{ `` custom<Callback>("\"keep\"", $keepValue, $keep) }];
}

def Kern_YieldOp : Kern_Op<"yield", [Terminator, ParentOneOf<["ReduceOp", "ScanOp", "HistogramOp", "SelectOp"]>]> {
  let summary = "Ends a region of an algorithm with its result";
  let description = "`kern.yield %v : f32`";
  let arguments = (ins Kern_Data:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

#endif
