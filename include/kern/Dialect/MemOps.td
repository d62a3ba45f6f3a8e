// The memory ops of the low-level form, which --convert-kern-to-gpu makes for the back ends. Front ends do not write
// them, and they may change between releases.
#ifndef KERN_DIALECT_MEMOPS_TD
#define KERN_DIALECT_MEMOPS_TD

include "kern/Dialect/Base.td"

def Kern_Offset : AnyTypeOf<[I64, FixedVectorOfRankAndType<[1], [I64]>]>;
def Kern_Mask : FixedVectorOfRankAndType<[1], [I1]>;

defvar access = [{
  The place is `offset` bytes from the root, and a multiple of `alignment`. A vector is contiguous if the offset is a
  scalar; with a vector of offsets, each lane has its own place. Lanes outside the mask touch no memory.
}];

class Kern_MemOp<string mnemonic, list<Trait> traits = []> : Kern_Op<"mem." # mnemonic, traits>;
class Kern_MaskFollows<string value>
    : OptionalTypesMatchWith<"the mask has a lane for each of the value's", value, "mask", "::kern::boolLike($_self)">;

def Kern_MemLoadOp : Kern_MemOp<"load", [MemoryEffects<[MemRead]>, Kern_MaskFollows<"result">]> {
  let summary = "Reads a scalar or a vector";
  let description = access # "They give 0.";
  let arguments = (ins Kern_Root:$root, Kern_Offset:$offset, Optional<Kern_Mask>:$mask, I64Attr:$alignment);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $root `[` $offset `]` (`if` $mask^)? `align` $alignment attr-dict `:` type($root) `,` type($offset) `->` type($result)
  }];
}

def Kern_MemStoreOp : Kern_MemOp<"store", [MemoryEffects<[MemWrite]>, Kern_MaskFollows<"value">]> {
  let summary = "Writes a scalar or a vector";
  let description = access # "`streaming` is as for `kern.store`.";
  let arguments = (ins AnyType:$value, Kern_Root:$root, Kern_Offset:$offset, Optional<Kern_Mask>:$mask,
                       I64Attr:$alignment, UnitAttr:$streaming);
  let assemblyFormat = [{
    $value `,` $root `[` $offset `]` (`if` $mask^)? `align` $alignment attr-dict `:` type($value) `,` type($root) `,`
    type($offset)
  }];
}

def Kern_MemAtomicOp : Kern_MemOp<"atomic", [MemoryEffects<[MemRead, MemWrite]>,
                                             Kern_Follows<"result", "values", "$_self">]> {
  let summary = "A `kern.atomic` on a signless integer";
  let description = "The action is not `sub` or `update`. `add`, `min` and `max` also take floats.";
  let arguments = (ins Kern_Action:$action, Kern_Root:$root, I64:$offset, Variadic<AnyType>:$values, Kern_Order:$order,
                       Kern_Scope:$scope, UnitAttr:$is_unsigned);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    (`unsigned` $is_unsigned^)? $action $root `[` $offset `]` (`,` $values^)? $order $scope attr-dict `:` type($root)
    `->` type($result)
  }];
}

def Kern_MemCopyAsyncOp : Kern_MemOp<"copy_async", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Starts to copy 4, 8 or 16 aligned bytes from global to shared memory";
  let description = "For targets with the feature `async_copy`. `kern.wait_copies` waits for it.";
  let arguments = (ins Kern_Root:$source, I64:$sourceOffset, Kern_Root:$target, I64:$targetOffset, I64Attr:$size);
  let assemblyFormat = [{
    $size `from` $source `[` $sourceOffset `]` `to` $target `[` $targetOffset `]` attr-dict `:` type($source) `,`
    type($target)
  }];
}

def Kern_MemPrefetchOp : Kern_MemOp<"prefetch"> {
  let summary = "Brings a byte of global memory into the cache";
  let description = "For targets with the feature `prefetch`.";
  let arguments = (ins Kern_Root:$root, I64:$offset);
  let assemblyFormat = "$root `[` $offset `]` attr-dict `:` type($root)";
}

def Kern_MemSharedOp : Kern_MemOp<"shared", [Pure]> {
  let summary = "The group's shared memory";
  let description = "All of a kernel's shared arrays lie in it. It starts on a multiple of 16 bytes.";
  let results = (outs Kern_Root:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Kern_MemLocalOp : Kern_MemOp<"local"> {
  let summary = "One thread's own bytes, not initialized";
  let description = "It stands at the top of its function.";
  let arguments = (ins I64Attr:$size, I64Attr:$alignment);
  let results = (outs Res<Kern_Root, "", [MemAlloc]>:$result);
  let assemblyFormat = "$size `align` $alignment attr-dict `:` type($result)";
}

def Kern_MemTableOp : Kern_MemOp<"table", [Pure]> {
  let summary = "Read-only bytes";
  let description = "The values have a signless type, and one axis.";
  let arguments = (ins ElementsAttr:$values);
  let results = (outs Kern_Root:$result);
  let assemblyFormat = "attr-dict $values `->` type($result)";
}

def Kern_MemAddressOp : Kern_MemOp<"address", [Pure]> {
  let summary = "The address of a root";
  let description = "For targets with flat addresses, where the lanes of a vector may then have different roots.";
  let arguments = (ins Kern_Root:$root);
  let results = (outs I64:$result);
  let assemblyFormat = "$root attr-dict `:` type($root)";
}

def Kern_MemRootOp : Kern_MemOp<"root", [Pure]> {
  let summary = "The root at an address";
  let description = "The inverse of `kern.mem.address`.";
  let arguments = (ins I64:$address);
  let results = (outs Kern_Root:$result);
  let assemblyFormat = "$address attr-dict `:` type($result)";
}

def Kern_MemTrapOp : Kern_MemOp<"trap"> {
  let summary = "Reports a failure, and ends the thread";
  let description = [{
    The first thread to claim the stream's status writes the words, a site's id and its values, to the error record.
    Without words it only ends the thread, after another has failed.
  }];
  let arguments = (ins Kern_Root:$status, Kern_Root:$record, Variadic<I64>:$words);
  let assemblyFormat = "$status `,` $record `(` $words `)` attr-dict `:` type($status) `,` type($record)";
}

#endif
