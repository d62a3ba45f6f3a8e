// Tuples, structs and fixed arrays, as values.
#ifndef KERN_DIALECT_AGGREGATEOPS_TD
#define KERN_DIALECT_AGGREGATEOPS_TD

include "kern/Dialect/Base.td"

def Kern_Key : AnyAttrOf<[I64Attr, StrAttr], "a position or the name of a field">;

def Kern_MakeOp : Kern_Op<"make", [Kern_Pure]> {
  let summary = "Builds a tuple, a struct or an array";
  let description = [{
    In a generic function it always builds a tuple; there, calling a struct or array type builds one of those.

    ```mlir
    %t = kern.make(%a, %b)
    %p = kern.make(%x, %y) : !kern.struct<"Point", x: f32, y: f32>
    ```
  }];
  let arguments = (ins Variadic<Kern_Any>:$items);
  let results = (outs Kern_Any:$result);
  let assemblyFormat = "`(` $items `)` attr-dict `` custom<Items>(ref($items), type($items), type($result))";
  let hasVerifier = 1;
}

def Kern_GetOp : Kern_Op<"get", [Kern_Pure]> {
  let summary = "One item or field";
  let description = [{
    `kern.get %t[0]`, `kern.get %p["x"] : !point`. In a generic function a view also has the fields `shape`, `ndim`,
    `size`, `dtype` and `T`.
  }];
  let arguments = (ins Kern_Any:$aggregate, Kern_Key:$key);
  let results = (outs Kern_Any:$result);
  let builders = [OpBuilder<(ins "::mlir::Value":$aggregate, "unsigned":$position)>];
  let assemblyFormat = [{
    $aggregate `` custom<Key>($key) attr-dict `` custom<Item>(ref($key), type($aggregate), type($result))
  }];
  let extraClassDeclaration = "unsigned getPosition();";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Kern_SetOp : Kern_Op<"set", [Kern_Pure, AllTypesMatch<["aggregate", "result"]>]> {
  let summary = "A copy with one item or field replaced";
  let description = [{ `%q = kern.set %v, %p["x"] : !point`. In a generic function a field converts as `kern.cast`. }];
  let arguments = (ins Kern_Any:$value, Kern_Any:$aggregate, Kern_Key:$key);
  let results = (outs Kern_Any:$result);
  let assemblyFormat = [{
    $value `,` $aggregate `` custom<Key>($key) attr-dict `` custom<Item>(ref($key), type($aggregate), type($value))
  }];
  let extraClassDeclaration = "unsigned getPosition();";
  let hasVerifier = 1;
}

#endif
