// Moving several elements at once, and early. Each op has a plain meaning that holds on every target and at any
// alignment; a target that has an instruction for it uses that where the addresses allow.
#ifndef KERN_DIALECT_TRANSFEROPS_TD
#define KERN_DIALECT_TRANSFEROPS_TD

include "kern/Dialect/Interfaces.td"

def Kern_WindowOp : Kern_Op<"window", [Kern_CheckedOpInterface, AttrSizedOperandSegments,
                                       Kern_IndexLike<"view", "indices">]> {
  let summary = "A fixed number of neighbours along the last axis";
  let description = [{
    The result has one axis of 1 to 64 elements, and starts at the indices. It is an error at run time unless all of them
    are in bounds; if the op is `unchecked`, it is undefined. A generic function gives the count as a compile-time value.

    ```mlir
    %a = kern.window %m[%i, %j], %count
    %b = kern.window %x[%i] : !kern.view<?xf32> to !kern.view<4xf32>
    ```
  }];
  let arguments = (ins Kern_AnyView:$view, Variadic<Kern_Index>:$indices, Optional<Kern_Auto>:$count, UnitAttr:$unchecked);
  let results = (outs Kern_AnyView:$result);
  let assemblyFormat = [{
    (`unchecked` $unchecked^)? $view `[` $indices `]` (`,` $count^)? attr-dict
    `` custom<FromTo>(type($view), type($result))
  }];
  let hasVerifier = 1;
}

def Kern_LoadVectorOp : Kern_Op<"load_vector", [MemoryEffects<[MemRead]>,
                                                Kern_Follows<"view", "result", "::kern::elementsLike($_self)">]> {
  let summary = "Reads all of a window, as a tuple";
  let description = "A GPU reads up to 16 bytes at a time, where they are dense and start on a multiple of their size.";
  let arguments = (ins Kern_Window:$view);
  let results = (outs Kern_Any:$result);
  let assemblyFormat = "$view attr-dict `` custom<Type>(type($view))";
}

def Kern_StoreVectorOp : Kern_Op<"store_vector", [MemoryEffects<[MemWrite]>,
                                                  Kern_Follows<"view", "values", "::kern::elementsLike($_self)">]> {
  let summary = "Writes a tuple to all of a window";
  let description = "It is as wide as `kern.load_vector`. In a generic function the items convert as `kern.cast`.";
  let arguments = (ins Kern_Any:$values, Kern_Window:$view);
  let assemblyFormat = "$values `,` $view attr-dict `` custom<Type>(type($view))";
  let hasVerifier = 1;
}

def Kern_CopyAsyncOp : Kern_Op<"copy_async", [Kern_NeedsGroups, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Starts to copy a window of global memory to one of shared memory";
  let description = [{
    `kern.copy_async %source, %target : !global to !shared`. The two have the same length and element type. The copy
    happens at some time before the thread's next `kern.wait_copies`; until then nothing may write the source, or use
    the target. Other threads also need a barrier after that.
  }];
  let arguments = (ins Kern_Window:$source, Kern_Window:$target);
  let assemblyFormat = "$source `,` $target attr-dict `` custom<FromTo>(type($source), type($target))";
  let hasVerifier = 1;
}

def Kern_WaitCopiesOp : Kern_Op<"wait_copies", [Kern_NeedsGroups]> {
  let summary = "Waits for the copies that this thread has started";
  let description = "It waits for no other thread.";
  let assemblyFormat = "attr-dict";
}

def Kern_PrefetchOp : Kern_Op<"prefetch", [Kern_IndexLike<"view", "indices">]> {
  let summary = "Says that an element will be read soon";
  let description = "It changes no result and never fails: an index may be out of bounds.";
  let arguments = (ins Kern_AnyView:$view, Variadic<Kern_Index>:$indices);
  let assemblyFormat = "$view `[` $indices `]` attr-dict `` custom<Type>(type($view))";
  let hasVerifier = 1;
}

#endif
