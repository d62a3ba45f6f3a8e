// Kernels with explicit groups: where a thread stands, what its group shares, and what its threads do together.
#ifndef KERN_DIALECT_GROUPOPS_TD
#define KERN_DIALECT_GROUPOPS_TD

include "kern/Dialect/Base.td"

class Kern_GroupOp<string mnemonic, list<Trait> traits = []> : Kern_Op<mnemonic, traits # [Kern_NeedsGroups]>;

//===----------------------------------------------------------------------===//
// Positions
//===----------------------------------------------------------------------===//

class Kern_AxisOp<string mnemonic, string meaning> : Kern_GroupOp<mnemonic, [Kern_Pure]> {
  let summary = meaning;
  let description = "`kern." # mnemonic # [{ axis 0 : si64`. Axes are numbered as launched, and -1 is the last, which is
    the fastest. The axis may be left out if there is only one. A generic function can also give it as a compile-time
    value in parentheses, where `none` leaves it out.
  }];
  let arguments = (ins OptionalAttr<SI64Attr>:$axis, Optional<Kern_Auto>:$axisValue);
  let results = (outs Kern_Index:$result);
  let builders = [OpBuilder<(ins "unsigned":$axis), [{
    build($_builder, $_state, indexType($_builder.getContext()),
          $_builder.getIntegerAttr(indexType($_builder.getContext()), axis), nullptr);
  }]>];
  let assemblyFormat = "(`axis` $axis^)? (`(` $axisValue^ `)`)? attr-dict `` custom<Type>(type($result))";
}

def Kern_ThreadIdOp : Kern_AxisOp<"thread_id", "The thread's position in its group">;
def Kern_GroupIdOp : Kern_AxisOp<"group_id", "The group's position in the launch">;
def Kern_GroupSizeOp : Kern_AxisOp<"group_size", "The threads in a group, at compile time">;
def Kern_GroupCountOp : Kern_AxisOp<"group_count", "The groups in the launch">;
def Kern_GlobalIdOp : Kern_AxisOp<"global_id", "`group_id * group_size + thread_id`">;

class Kern_WarpQueryOp<string mnemonic, string meaning> : Kern_GroupOp<"warp." # mnemonic, [Kern_Pure]> {
  let summary = meaning;
  let description = [{
    A group's threads are numbered with the last axis fastest, and its warps are consecutive runs of them. The last may
    be partial. The size of a warp is a power of two, 64 at most, that follows from the target and the group's shape.
  }];
  let results = (outs Kern_Index:$result);
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, indexType($_builder.getContext())); }]>];
  let assemblyFormat = "attr-dict `` custom<Type>(type($result))";
}

def Kern_WarpSizeOp : Kern_WarpQueryOp<"size", "The threads in a whole warp, at compile time">;
def Kern_WarpCountOp : Kern_WarpQueryOp<"count", "The warps in a group, at compile time">;
def Kern_WarpIdOp : Kern_WarpQueryOp<"id", "The warp's position in its group">;
def Kern_WarpLaneOp : Kern_WarpQueryOp<"lane", "The thread's position in its warp">;

def Kern_SharedOp : Kern_GroupOp<"shared"> {
  let summary = "An array of one group, not initialized";
  let description = [{
    Each call of a function has its own, and each iteration of a loop has the same. It starts on a multiple of 16 bytes.
    A generic function gives the shape, a number or a tuple, and the element type; a concrete one gives the extents that
    its type leaves open. Those must follow by integer arithmetic from the kernel's arguments and the launch's shape.

    ```mlir
    %a = kern.shared(%shape, %t)
    %b = kern.shared(%rows) : !kern.view<?x32xf32, shared>
    ```
  }];
  let arguments = (ins Variadic<Kern_Index>:$arguments);
  let results = (outs Res<Kern_AnyView, "", [MemAlloc]>:$result);
  let assemblyFormat = "(`(` $arguments^ `)`)? attr-dict `` custom<Sized>(ref($arguments), type($arguments), type($result))";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Collectives
//===----------------------------------------------------------------------===//

class Kern_Team<string name, Trait trait> {
  string word = name;
  Trait collective = trait;
  string rule = " Every thread of the " # name # " must reach it, and so agree on each condition around it; otherwise"
              # " the kernel fails.";
}
def Kern_Group : Kern_Team<"group", Kern_GroupCollective>;
def Kern_Warp : Kern_Team<"warp", Kern_WarpCollective>;

class Kern_CollectiveOp<Kern_Team team, string mnemonic, list<Trait> traits = []>
    : Kern_GroupOp<team.word # "." # mnemonic, traits # [team.collective]>;

class Kern_BarrierOp<Kern_Team team> : Kern_CollectiveOp<team, "barrier"> {
  let summary = "Waits for the whole " # team.word;
  let description = "What its threads did to shared and global memory before it happens before what they do after it."
                  # team.rule;
  let assemblyFormat = "attr-dict";
}
def Kern_GroupBarrierOp : Kern_BarrierOp<Kern_Group>;
def Kern_WarpBarrierOp : Kern_BarrierOp<Kern_Warp>;

class Kern_VoteOp<Kern_Team team, string mnemonic, Type type, string meaning>
    : Kern_CollectiveOp<team, mnemonic, [Kern_Follows<"result", "condition", "::kern::boolLike($_self)">]> {
  let summary = meaning;
  let description = "A generic function may give any value, whose truth counts. A group's vote is also its barrier."
                  # team.rule;
  let arguments = (ins Kern_Bool:$condition);
  let results = (outs type:$result);
  let assemblyFormat = "$condition attr-dict `` custom<Type>(type($result))";
}
def Kern_GroupAllOp : Kern_VoteOp<Kern_Group, "all", Kern_Bool, "Whether the condition holds in every thread">;
def Kern_GroupAnyOp : Kern_VoteOp<Kern_Group, "any", Kern_Bool, "Whether the condition holds in some thread">;
def Kern_GroupTallyOp : Kern_VoteOp<Kern_Group, "count", Kern_Index, "The number of threads in which it holds">;
def Kern_WarpAllOp : Kern_VoteOp<Kern_Warp, "all", Kern_Bool, "Whether the condition holds in every lane">;
def Kern_WarpAnyOp : Kern_VoteOp<Kern_Warp, "any", Kern_Bool, "Whether the condition holds in some lane">;
def Kern_WarpBallotOp : Kern_VoteOp<Kern_Warp, "ballot", Kern_LaneSet, "A bit for each lane in which it holds">;

class Kern_ExchangeOp<Kern_Team team, string mnemonic, string meaning>
    : Kern_CollectiveOp<team, mnemonic, [AllTypesMatch<["value", "result"]>, Kern_IndexLike<"value", "source">]> {
  let summary = meaning;
  let arguments = (ins Kern_Data:$value, Kern_Index:$source);
  let results = (outs Kern_Data:$result);
  let assemblyFormat = "$value `,` $source attr-dict `` custom<Type>(type($value))";
}

class Kern_ShuffleOp<string mnemonic, string lane>
    : Kern_ExchangeOp<Kern_Warp, mnemonic, "The value of the lane `" # lane # "`"> {
  let description = !strconcat("If there is no such lane, it is the caller's own value. It orders no memory.", Kern_Warp.rule);
}
def Kern_WarpShuffleOp : Kern_ShuffleOp<"shuffle", "source">;
def Kern_WarpShuffleUpOp : Kern_ShuffleOp<"shuffle_up", "lane - source">;
def Kern_WarpShuffleDownOp : Kern_ShuffleOp<"shuffle_down", "lane + source">;
def Kern_WarpShuffleXorOp : Kern_ShuffleOp<"shuffle_xor", "lane ^ source">;

def Kern_GroupBroadcastOp : Kern_ExchangeOp<Kern_Group, "broadcast", "The value of the thread numbered `source`"> {
  let description = !strconcat("All must name the same thread, and it must exist. It is also a barrier.", Kern_Group.rule);
}

def Kern_WarpMatchOp : Kern_CollectiveOp<Kern_Warp, "match",
                                         [Kern_Follows<"value", "result", "::kern::laneSetLike($_self)">]> {
  let summary = "A bit for each lane whose value has the same bits as the caller's";
  let description = !strconcat("Padding does not count.", Kern_Warp.rule);
  let arguments = (ins Kern_Data:$value);
  let results = (outs Kern_LaneSet:$result);
  let assemblyFormat = "$value attr-dict `` custom<Type>(type($value))";
}

class Kern_CombineOp<Kern_Team team, string mnemonic, list<Trait> traits = []>
    : Kern_CollectiveOp<team, mnemonic, traits # [AllTypesMatch<["value", "result"]>,
                                                  DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  string combining = [{
    The operator is associative, and is applied in the order of the threads, to their values alone. It is one of `add`,
    `mul`, `min`, `max`, `and`, `or` and `xor`; a concrete function with its first arguments, `@f(%a : f32)`; or in a
    generic function any value that can be called. `--kern-expand-algorithms` replaces the op by library code.
  }];
  dag operator = (ins OptionalAttr<Kern_Combiner>:$combiner, OptionalAttr<FlatSymbolRefAttr>:$callee,
                      Variadic<Kern_Any>:$captures);
  string byOperator = "`by` custom<Operator>($combiner, $callee, $captures, type($captures))";
  let results = (outs Kern_Data:$result);
  let extraClassDefinition = encoding # [{
    ::mlir::LogicalResult $cppClass::verifySymbolUses(::mlir::SymbolTableCollection &symbols) {
      return ::kern::detail::verifyOperator(*this, getCombiner(), getCalleeAttr(), getCaptures(), symbols);
    }
  }];
}

class Kern_TeamReduceOp<Kern_Team team> : Kern_CombineOp<team, "reduce"> {
  let summary = "Combines the values of the whole " # team.word # ", and gives every thread the result";
  let description = "`kern." # team.word # ".reduce %v by add : f32`." # combining # team.rule;
  let arguments = !con((ins Kern_Data:$value), operator);
  let assemblyFormat = "$value " # byOperator # " attr-dict `` custom<Type>(type($value))";
}
def Kern_GroupReduceOp : Kern_TeamReduceOp<Kern_Group>;
def Kern_WarpReduceOp : Kern_TeamReduceOp<Kern_Warp>;

class Kern_TeamScanOp<Kern_Team team> : Kern_CombineOp<team, "scan", [AttrSizedOperandSegments,
    OptionalTypesMatchWith<"the identity has the value's type", "value", "identity", "$_self">]> {
  let summary = "Combines the values of the " # team.word # "'s threads up to the caller";
  let description = "`kern." # team.word # [{.scan exclusive %v by @f() identity %z : f32`. An exclusive scan leaves out
    the caller's value, and gives the first thread the identity, which a named operator knows itself. In a generic
    function an identity of `none` is left out.}] # combining # team.rule;
  let arguments = !con((ins Kern_Data:$value), operator, (ins Optional<Kern_Data>:$identity, UnitAttr:$exclusive));
  let assemblyFormat = "(`exclusive` $exclusive^)? $value " # byOperator
                     # " (`identity` $identity^)? attr-dict `` custom<Type>(type($value))";
}
def Kern_GroupScanOp : Kern_TeamScanOp<Kern_Group>;
def Kern_WarpScanOp : Kern_TeamScanOp<Kern_Warp>;

#endif
