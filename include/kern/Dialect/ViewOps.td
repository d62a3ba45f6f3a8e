// Views: accesses, and new views of the same memory.
#ifndef KERN_DIALECT_VIEWOPS_TD
#define KERN_DIALECT_VIEWOPS_TD

include "kern/Dialect/Interfaces.td"

defvar checked = " It is an error at run time if that does not hold; if the op is `unchecked`, it is undefined.";

def Kern_LoadOp : Kern_Op<"load", [Kern_CheckedOpInterface, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    Kern_IndexLike<"view", "indices">, Kern_Follows<"view", "result", "::kern::elementLike($_self)">]> {
  let summary = "Reads an element";
  let description = "There is one index for each axis, from 0 to below its extent." # checked # [{

    In a generic function this is any subscript. A tuple stands for its items, fewer indices than axes give a view, and
    a string gives the view of a field. A tuple or an array can be subscripted too: at run time, if its items join.
  }];
  let arguments = (ins Kern_AnyView:$view, Variadic<Kern_Index>:$indices, UnitAttr:$unchecked);
  let results = (outs Kern_Any:$result);
  let assemblyFormat = "(`unchecked` $unchecked^)? $view `[` $indices `]` attr-dict `` custom<Type>(type($view))";
  let hasVerifier = 1;
}

def Kern_StoreOp : Kern_Op<"store", [Kern_CheckedOpInterface, MemoryEffects<[MemWrite]>,
    Kern_IndexLike<"view", "indices">, Kern_Follows<"view", "value", "::kern::elementLike($_self)">]> {
  let summary = "Writes an element";
  let description = "There is one index for each axis, from 0 to below its extent." # checked # [{
    Padding is left alone. In a generic function a tuple stands for its items, and the value converts as `kern.cast`.
    A `streaming` store may go past the caches. No other thread of the launch may access its element afterwards.
  }];
  let arguments = (ins Kern_Any:$value, Kern_AnyView:$view, Variadic<Kern_Index>:$indices, UnitAttr:$unchecked,
                       UnitAttr:$streaming);
  let assemblyFormat = [{
    (`unchecked` $unchecked^)? (`streaming` $streaming^)? $value `,` $view `[` $indices `]` attr-dict `` custom<Type>(type($view))
  }];
  let hasVerifier = 1;
}

class Kern_AxisQueryOp<string mnemonic, Type type> : Kern_Op<mnemonic, [Kern_Pure, Kern_IndexLike<"view", "result">]> {
  let arguments = (ins type:$view, I64Attr:$axis);
  let results = (outs Kern_Index:$result);
  let assemblyFormat = "$view `[` $axis `]` attr-dict `` custom<Type>(type($view))";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Kern_ExtentOp : Kern_AxisQueryOp<"extent", Kern_AnyView> {
  let summary = "The number of elements along an axis";
  let description = "`kern.extent %v[0]`. In a generic function, axis 0 also gives the length of anything iterable.";
}

def Kern_StrideOp : Kern_AxisQueryOp<"stride", Kern_AnyView> {
  let summary = "The distance in bytes between neighbours along an axis";
  let description = "`kern.stride %v[0]`. It may be 0 or negative.";
}

def Kern_AddressOp : Kern_Op<"address", [Pure, Kern_IndexLike<"view", "result">]> {
  let summary = "Where the first element lies";
  let description = "In a `kern.program` alone, which may choose a kernel by the alignment of its arguments.";
  let arguments = (ins Kern_View:$view);
  let results = (outs Kern_Index:$result);
  let assemblyFormat = "$view attr-dict `:` qualified(type($view))";
}

// An op that makes a view from a view. Its verifier accepts the type that `ViewTypes.h` infers, and no other.
class Kern_DerivedViewOp<string mnemonic, list<Trait> traits> : Kern_Op<mnemonic, traits> {
  let results = (outs Kern_AnyView:$result);
  let hasVerifier = 1;
  string tail = " attr-dict `` custom<FromTo>(type($view), type($result))";
}

def Kern_SubviewOp : Kern_DerivedViewOp<"subview", [Kern_CheckedOpInterface, Kern_IndexLike<"view", "index">]> {
  let summary = "Fixes the index of one axis, which goes away";
  let description = "`kern.subview %m[%i] axis 0` is row i. The index is from 0 to below the extent." # checked;
  let arguments = (ins Kern_AnyView:$view, Kern_Index:$index, I64Attr:$axis, UnitAttr:$unchecked);
  let assemblyFormat = "(`unchecked` $unchecked^)? $view `[` $index `]` `axis` $axis" # tail;
}

def Kern_SliceOp : Kern_DerivedViewOp<"slice", [Kern_CheckedOpInterface, AttrSizedOperandSegments,
    Kern_OptionalIndexLike<"view", "start">, Kern_OptionalIndexLike<"view", "stop">,
    Kern_OptionalIndexLike<"view", "step">]> {
  let summary = "A part of one axis";
  let description = [{
    `kern.slice %v[%start : %stop : %step] axis 0`, where each of the three may be left out. As in NumPy, a negative
    bound counts from the end, and bounds are clamped. The step is not 0.}] # checked # [{
    In a generic function a tuple can be sliced too, at compile time.
  }];
  let arguments = (ins Kern_AnyView:$view, Optional<Kern_Index>:$start, Optional<Kern_Index>:$stop,
                       Optional<Kern_Index>:$step, I64Attr:$axis, UnitAttr:$unchecked);
  let assemblyFormat = [{
    (`unchecked` $unchecked^)? $view `[` ($start^)? `:` ($stop^)? (`:` $step^)? `]` `axis` $axis
  }] # tail;
}

def Kern_TransposeOp : Kern_DerivedViewOp<"transpose", [Kern_Pure]> {
  let summary = "Reorders the axes";
  let description = "Axis k of the result is axis `order[k]` of the view. With no order, the axes are reversed.";
  let arguments = (ins Kern_AnyView:$view, OptionalAttr<DenseI64ArrayAttr>:$order);
  let assemblyFormat = "$view (`order` $order^)?" # tail;
  let extraClassDeclaration = "::llvm::SmallVector<int64_t> getPermutation(unsigned rank);";
}

def Kern_ReshapeOp : Kern_DerivedViewOp<"reshape", [Kern_CheckedOpInterface, Kern_IndexLike<"view", "extents">]> {
  let summary = "The same elements, in C order, with other extents";
  let description = [{
    `kern.reshape %v(%rows, %columns)`. No extent is negative, their product is the size of the view, and the elements
    are evenly spaced in C order.}] # checked # [{
    In a generic function a tuple stands for its items, and one compile-time -1 stands for what is left.
  }];
  let arguments = (ins Kern_AnyView:$view, Variadic<Kern_Index>:$extents, UnitAttr:$unchecked);
  let assemblyFormat = "(`unchecked` $unchecked^)? $view `(` $extents `)`" # tail;
}

def Kern_ReinterpretOp : Kern_Op<"reinterpret", [Kern_CheckedOpInterface]> {
  let summary = "The same bytes as elements of another type";
  let description = [{
    `kern.reinterpret %v to f32`, like NumPy's `view`. If the sizes differ, the last axis is dense, and its bytes make a
    whole number of new elements.}] # checked;
  let arguments = (ins Kern_AnyView:$view, Optional<Kern_Auto>:$typeValue, OptionalAttr<TypeAttr>:$typeName,
                       UnitAttr:$unchecked);
  let results = (outs Kern_AnyView:$result);
  let assemblyFormat = [{
    (`unchecked` $unchecked^)? $view `` custom<Conversion>(type($view), $typeValue, $typeName, type($result)) attr-dict
  }];
  let hasVerifier = 1;
}

def Kern_FieldOp : Kern_DerivedViewOp<"field", [Kern_Pure]> {
  let summary = "One field of every element";
  let description = [{ `kern.field %points["x"]`. A field that is an array adds its axes at the end. }];
  let arguments = (ins Kern_AnyView:$view, StrAttr:$field);
  let assemblyFormat = "$view `[` $field `]`" # tail;
}

def Kern_LocalOp : Kern_Op<"local"> {
  let summary = "A new, zeroed array of one thread";
  let description = [{
    An array that is made in a loop lasts for one iteration. A generic function gives the shape, a number or a tuple,
    and the element type as compile-time values.

    ```mlir
    %a = kern.local(%shape, %t)
    %b = kern.local : !kern.view<2x5xsi32, local>
    ```
  }];
  let arguments = (ins Variadic<Kern_Auto>:$shapeAndType);
  let results = (outs Res<Kern_AnyView, "", [MemAlloc]>:$result);
  let assemblyFormat = "(`(` $shapeAndType^ `)`)? attr-dict `` custom<Type>(type($result))";
  let hasVerifier = 1;
}

def Kern_TableOp : Kern_Op<"table", [Pure]> {
  let summary = "A read-only array of numbers";
  let description = [{
    `kern.table dense<[2, 3, 5]> : tensor<3xsi32>` gives a `!kern.view<3xsi32, constant>`. A generic function subscripts
    a tuple of constants instead.
  }];
  let arguments = (ins ElementsAttr:$values);
  let results = (outs Kern_View:$result);
  let builders = [OpBuilder<(ins "::mlir::DenseElementsAttr":$values)>];
  let assemblyFormat = "attr-dict custom<Table>($values, type($result))";
  let hasVerifier = 1;
}

#endif
