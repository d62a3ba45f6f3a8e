// Atomics and fences. Both kinds of kernel may use them; in one without explicit groups, each thread is its own group.
#ifndef KERN_DIALECT_ATOMICOPS_TD
#define KERN_DIALECT_ATOMICOPS_TD

include "kern/Dialect/Interfaces.td"

def Kern_AtomicOp : Kern_Op<"atomic", [Kern_CheckedOpInterface, AttrSizedOperandSegments,
    MemoryEffects<[MemRead, MemWrite]>, Kern_IndexLike<"view", "indices">,
    Kern_Follows<"view", "values", "::kern::elementLike($_self)">,
    Kern_Follows<"view", "result", "::kern::elementLike($_self)">]> {
  let summary = "Reads and changes an element in one step, and gives what it held";
  let description = [{
    The element is an integer or float of 32 or 64 bits, naturally aligned, in global or shared memory. Its indices are
    checked as those of `kern.load` are.

    | Action | Values | The element becomes |
    |---|---|---|
    | `add`, `sub`, `min`, `max`, `and`, `or`, `xor` | 1 | What the op of that name gives for it and the value |
    | `exchange`, `store` | 1 | The value. `store` does not read, and gives the value. |
    | `compare_exchange` | 2 | The second value, if it has the bits of the first |
    | `load` | 0 | |
    | `update` | 1 | What the value, a function, gives for it. In a generic function alone. |

    The order is `relaxed` (the default), `acquire`, `release` or `acq_rel`, as in C++; a load cannot release, nor a
    store acquire, so that half is ignored. The scope, `device` (the default) or `group`, says for which threads the op
    is atomic and ordered. A generic function can give both as compile-time strings: `options(%order, %scope)`.

    ```mlir
    %old = kern.atomic add %counts[%i], %one order release : !kern.view<?xui32>
    ```
  }];
  let arguments = (ins Kern_Action:$action, Kern_AnyView:$view, Variadic<Kern_Index>:$indices, Variadic<Kern_Any>:$values,
                       Variadic<Kern_Auto>:$options, DefaultValuedAttr<Kern_Order, "Order::Relaxed">:$order,
                       DefaultValuedAttr<Kern_Scope, "Scope::Device">:$scope, UnitAttr:$unchecked);
  let results = (outs Kern_Any:$result);
  let assemblyFormat = [{
    (`unchecked` $unchecked^)? $action $view `[` $indices `]` (`,` $values^)? (`order` $order^)? (`scope` $scope^)?
    (`options` `` `(` $options^ `)`)? attr-dict `` custom<Type>(type($view))
  }];
  let hasVerifier = 1;
}

def Kern_FenceOp : Kern_Op<"fence"> {
  let summary = "Orders the thread's accesses for the other threads of a scope";
  let description = [{
    It acquires for the atomics before it and releases for those after it, as C++'s sequentially consistent fence does.
    `kern.fence scope group`; the default is `device`. A generic function can give a string: `kern.fence(%scope)`.
  }];
  let arguments = (ins DefaultValuedAttr<Kern_Scope, "Scope::Device">:$scope, Optional<Kern_Auto>:$scopeValue);
  let assemblyFormat = "(`scope` $scope^)? (`(` $scopeValue^ `)`)? attr-dict";
}

#endif
