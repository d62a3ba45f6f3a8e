// The collectives of the low-level form, beside kern.group.barrier and kern.warp.barrier, which stay as they are. Front
// ends do not write them, and they may change between releases. Lanes that do not exist, or have ended, take no part.
#ifndef KERN_DIALECT_SYNCOPS_TD
#define KERN_DIALECT_SYNCOPS_TD

include "kern/Dialect/Base.td"

class Kern_SyncOp<string mnemonic, list<Trait> traits> : Kern_Op<"sync." # mnemonic, traits>;

def Kern_SyncCountOp : Kern_SyncOp<"count", [Kern_GroupCollective]> {
  let summary = "A barrier that counts the threads in which a condition holds";
  let description = "It needs no shared memory.";
  let arguments = (ins I1:$condition);
  let results = (outs I32:$result);
  let assemblyFormat = "$condition attr-dict";
}

def Kern_SyncBallotOp : Kern_SyncOp<"ballot", [Kern_WarpCollective]> {
  let summary = "A bit for each lane in which a condition holds";
  let description = "The result has 32 bits if that is enough for a warp, else 64.";
  let arguments = (ins I1:$condition);
  let results = (outs AnyTypeOf<[I32, I64]>:$result);
  let assemblyFormat = "$condition attr-dict `:` type($result)";
}

def Kern_SyncShuffleOp : Kern_SyncOp<"shuffle", [Kern_WarpCollective, AllTypesMatch<["value", "result"]>]> {
  let summary = "The value of another lane";
  let description = [{
    The amount is below the size of a warp, and but for `index` it is a constant. Going past either end of the warp
    gives the caller's own value; a lane that takes no part gives any value.
  }];
  let arguments = (ins Kern_Direction:$direction, AnyType:$value, I32:$amount);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$direction $value `,` $amount attr-dict `:` type($value)";
}

def Kern_SyncMatchOp : Kern_SyncOp<"match", [Kern_WarpCollective]> {
  let summary = "A bit for each lane that has the same value";
  let description = "For targets with the feature `warp_match`.";
  let arguments = (ins AnyTypeOf<[I32, I64]>:$value);
  let results = (outs I32:$result);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Kern_SyncReduceOp : Kern_SyncOp<"reduce", [Kern_WarpCollective]> {
  let summary = "Combines the lanes' values";
  let description = "For targets with the feature `warp_reduce`. The operator is not `mul`.";
  let arguments = (ins Kern_Combiner:$combiner, I32:$value, UnitAttr:$is_unsigned);
  let results = (outs I32:$result);
  let assemblyFormat = "(`unsigned` $is_unsigned^)? $combiner $value attr-dict";
}

#endif
