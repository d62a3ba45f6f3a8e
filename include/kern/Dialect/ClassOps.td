// Classes, which give methods and operators to structs and records, and the ops that ask about them.
#ifndef KERN_DIALECT_CLASSOPS_TD
#define KERN_DIALECT_CLASSOPS_TD

include "kern/Dialect/GenericOps.td"
include "mlir/IR/SymbolInterfaces.td"

def Kern_ClassOp : Kern_Op<"class", [Symbol, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "What generic functions can do with a struct or a record";
  let description = [{
    A struct has the class whose symbol is its name. A record names its class. Each table maps names to functions:

    - `methods` take the object first. `kern.get` binds one to the object.
    - `getters` and `setters` are called to read and to assign an attribute.
    - `members` take nothing, and give an attribute of the class and of its objects.
    - `defaults` take nothing, and give the fields that a call of the class leaves out.

    Calling a class calls its `constructor`; without one, it builds the struct, or a record of the `fields`. `bases` are
    all the classes that it extends. No table is inherited.

    Methods named `op.NAME` are operators. NAME is a numeric op (`add`), its reflected or in-place form (`radd`, `iadd`),
    a comparison (`lt`), `load`, `store`, `call`, `len`, `truth`, `int`, `float`, `index`, or `items`, which gives what a
    loop visits. One that gives a `kern.unusable` value declines, and the next is tried.

    The records of a `tuple` class are tuples too. Those of a `frozen` class cannot be changed. Those of an `equatable`
    class compare by field, as structs do. Those of an `enumeration` are compile-time values, and the first field is their
    name. Where a record is of no use, the field that it `stands_for` takes its place.

    The structs of an `elementwise` class have one field, an array. A numeric op for which no method serves applies to
    each of its items, and so do the atomics that add and subtract. Any operand may be a number. Calling the type
    takes its numbers row by row, in any nesting, or one for all.

    ```mlir
    kern.class @Point attributes {methods = {dot = @dot, "op.add" = @add_points}}
    kern.class @Edge attributes {enumeration, stands_for = "value"}
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, OptionalAttr<DictionaryAttr>:$methods,
                       OptionalAttr<DictionaryAttr>:$getters, OptionalAttr<DictionaryAttr>:$setters,
                       OptionalAttr<DictionaryAttr>:$members, OptionalAttr<DictionaryAttr>:$defaults,
                       OptionalAttr<StrArrayAttr>:$fields, OptionalAttr<FlatSymbolRefAttr>:$constructor,
                       OptionalAttr<FlatSymbolRefArrayAttr>:$bases, UnitAttr:$tuple, UnitAttr:$frozen,
                       UnitAttr:$equatable, UnitAttr:$enumeration, OptionalAttr<StrAttr>:$stands_for,
                       UnitAttr:$elementwise);
  let assemblyFormat = "$sym_name attr-dict-with-keyword";
  let hasVerifier = 1;
}

def Kern_RecordOp : Kern_GenericValueOp<"record", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "An object of a class, whose fields may hold anything";
  let description = [{
    `kern.record @Job ["source", "fn"](%x, %f)`. A record is a value, as a struct is, but has no layout: the specializer
    takes it apart. Where paths join, records of one class and the same fields join by field. Assigning to a field that
    it does not have adds it.
  }];
  let arguments = (ins FlatSymbolRefAttr:$owner, StrArrayAttr:$fields, Variadic<Kern_Auto>:$values);
  let assemblyFormat = "$owner $fields `` `(` $values `)` attr-dict";
  let hasVerifier = 1;
}

def Kern_OperatorOp : Kern_GenericValueOp<"operator"> {
  let summary = "An operator that only classes define";
  let description = [{
    `kern.operator "matmul"(%x, %y)` tries the method `op.matmul` of x, then `op.rmatmul` of y. Marked `{kern.in_place}`
    it tries `op.imatmul` first, and so does a numeric op.
  }];
  let arguments = (ins StrAttr:$mnemonic, Kern_Auto:$first, Variadic<Kern_Auto>:$others);
  let assemblyFormat = "$mnemonic `` `(` $first (`,` $others^)? `)` attr-dict";
}

def Kern_HasOp : Kern_GenericValueOp<"has"> {
  let summary = "Whether `kern.get` would find an attribute, at compile time";
  let description = [{ `kern.has %x["shape"]` }];
  let arguments = (ins Kern_Auto:$value, StrAttr:$key);
  let assemblyFormat = "$value `[` $key `]` attr-dict";
}

def Kern_ExtendsOp : Kern_GenericValueOp<"extends"> {
  let summary = "Whether a type or class is another, or has it among its bases";
  let description = "`kern.extends %t, %base`. The base may be a tuple, of which any one will do.";
  let arguments = (ins Kern_Auto:$derived, Kern_Auto:$base);
  let assemblyFormat = "$derived `,` $base attr-dict";
}

def Kern_SameOp : Kern_GenericValueOp<"same"> {
  let summary = "Whether two values are one and the same";
  let description = [{
    Values of different kinds never are. Numbers compare by value, and compile-time values by identity. Views, structs,
    tuples and records have no identity, so asking about two of a kind is an error.
  }];
  let arguments = (ins Kern_Auto:$x, Kern_Auto:$y);
  let assemblyFormat = "$x `,` $y attr-dict";
}

#endif
