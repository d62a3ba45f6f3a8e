// Instructions of the low-level form that upstream's arith and math lack. Front ends do not write them, and they may
// change between releases.
#ifndef KERN_DIALECT_MACHINEOPS_TD
#define KERN_DIALECT_MACHINEOPS_TD

include "kern/Dialect/Base.td"

class Kern_LanesOf<list<Type> types> : AnyTypeOf<types # [FixedVectorOfRankAndType<[1], types>]>;

def Kern_MachineLdexpOp : Kern_Op<"machine.ldexp", [Pure, Elementwise, AllTypesMatch<["x", "result"]>]> {
  let summary = "x * 2^y, on scalars or vectors";
  let description = "Rounded once. For targets with the feature `ldexp`.";
  let arguments = (ins Kern_LanesOf<[F32, F64]>:$x, Kern_LanesOf<[I32]>:$y);
  let results = (outs Kern_LanesOf<[F32, F64]>:$result);
  let assemblyFormat = "$x `,` $y attr-dict `:` type($x) `,` type($y)";
}

#endif
