// The dialect, its types and attributes, and what the families of ops share.
#ifndef KERN_DIALECT_BASE_TD
#define KERN_DIALECT_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kern_Dialect : Dialect {
  let name = "kern";
  let cppNamespace = "::kern";
  let summary = "Data-parallel kernels, generic or concrete";
  let description = [{
    A function is *generic*, and every value in it has the type `!kern.auto`, or *concrete*, and none has. Both use the
    same ops, and an omitted type is `!kern.auto`. `--kern-specialize` turns the first kind into the second. Concrete
    functions use `scf` for control flow, and may use `arith` and `math` on signless scalars.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
    void registerTypes();
    void registerBytecodeInterface();
  }];
}

//===----------------------------------------------------------------------===//
// Enumerations
//===----------------------------------------------------------------------===//

class Kern_Enum<string name, string summary, list<I32EnumAttrCase> cases> : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::kern";
}

def Kern_Space : Kern_Enum<"Space", "memory space", [
  I32EnumAttrCase<"Global", 0, "global">, I32EnumAttrCase<"Local", 1, "local">,
  I32EnumAttrCase<"Constant", 2, "constant">, I32EnumAttrCase<"Shared", 3, "shared">]>;

def Kern_Predicate : Kern_Enum<"Predicate", "comparison", [
  I32EnumAttrCase<"Eq", 0, "eq">, I32EnumAttrCase<"Ne", 1, "ne">, I32EnumAttrCase<"Lt", 2, "lt">,
  I32EnumAttrCase<"Le", 3, "le">, I32EnumAttrCase<"Gt", 4, "gt">, I32EnumAttrCase<"Ge", 5, "ge">]>;

def Kern_Combiner : Kern_Enum<"Combiner", "named operator", [
  I32EnumAttrCase<"Add", 0, "add">, I32EnumAttrCase<"Mul", 1, "mul">, I32EnumAttrCase<"Min", 2, "min">,
  I32EnumAttrCase<"Max", 3, "max">, I32EnumAttrCase<"And", 4, "and">, I32EnumAttrCase<"Or", 5, "or">,
  I32EnumAttrCase<"Xor", 6, "xor">]>;

def Kern_Prefix : Kern_Enum<"Prefix", "kind of scan", [
  I32EnumAttrCase<"Inclusive", 0, "inclusive">, I32EnumAttrCase<"Exclusive", 1, "exclusive">]>;

def Kern_Action : Kern_Enum<"AtomicAction", "action of an atomic", [
  I32EnumAttrCase<"Add", 0, "add">, I32EnumAttrCase<"Sub", 1, "sub">, I32EnumAttrCase<"Min", 2, "min">,
  I32EnumAttrCase<"Max", 3, "max">, I32EnumAttrCase<"And", 4, "and">, I32EnumAttrCase<"Or", 5, "or">,
  I32EnumAttrCase<"Xor", 6, "xor">, I32EnumAttrCase<"Exchange", 7, "exchange">,
  I32EnumAttrCase<"CompareExchange", 8, "compare_exchange">, I32EnumAttrCase<"Load", 9, "load">,
  I32EnumAttrCase<"Store", 10, "store">, I32EnumAttrCase<"Update", 11, "update">]>;

def Kern_Order : Kern_Enum<"Order", "memory order", [
  I32EnumAttrCase<"Relaxed", 0, "relaxed">, I32EnumAttrCase<"Acquire", 1, "acquire">,
  I32EnumAttrCase<"Release", 2, "release">, I32EnumAttrCase<"AcqRel", 3, "acq_rel">]>;

def Kern_Scope : Kern_Enum<"Scope", "scope", [
  I32EnumAttrCase<"Device", 0, "device">, I32EnumAttrCase<"Group", 1, "group">]>;

def Kern_Direction : Kern_Enum<"Direction", "direction of a shuffle", [
  I32EnumAttrCase<"Index", 0, "index">, I32EnumAttrCase<"Up", 1, "up">, I32EnumAttrCase<"Down", 2, "down">,
  I32EnumAttrCase<"Xor", 3, "xor">]>;

def Kern_Variant : Kern_Enum<"Variant", "variant of a kernel", [
  I32EnumAttrCase<"General", 0, "general">, I32EnumAttrCase<"Fast", 1, "fast">]> {
  let genSpecializedAttr = 0;
}
def Kern_VariantAttr : EnumAttr<Kern_Dialect, Kern_Variant, "variant"> {
  let assemblyFormat = "`<` $value `>`";
}

def Kern_TypeClass : Kern_Enum<"TypeClass", "class of types", [
  I32EnumAttrCase<"Bool", 0, "bool">, I32EnumAttrCase<"Integer", 1, "integer">, I32EnumAttrCase<"Signed", 2, "signed">,
  I32EnumAttrCase<"Unsigned", 3, "unsigned">, I32EnumAttrCase<"Float", 4, "float">,
  I32EnumAttrCase<"Number", 5, "number">, I32EnumAttrCase<"View", 6, "view">, I32EnumAttrCase<"Tuple", 7, "tuple">,
  I32EnumAttrCase<"Struct", 8, "struct">, I32EnumAttrCase<"Array", 9, "array">,
  I32EnumAttrCase<"Weak", 10, "weak">, I32EnumAttrCase<"Constant", 11, "constant">,
  I32EnumAttrCase<"Record", 12, "record">, I32EnumAttrCase<"Function", 13, "function">,
  I32EnumAttrCase<"String", 14, "string">, I32EnumAttrCase<"Type", 15, "type">]>;

//===----------------------------------------------------------------------===//
// Types and attributes
//===----------------------------------------------------------------------===//

class Kern_Type<string name, string keyword> : TypeDef<Kern_Dialect, name> {
  let mnemonic = keyword;
}

def Kern_Auto : Kern_Type<"Auto", "auto"> {
  let summary = "a value of a generic function";
  let description = "The type of every value in a generic function. The specializer infers what it stands for.";
}

def Kern_Weak : Kern_Type<"Weak", "weak"> {
  let summary = "a float argument with no width of its own";
  let description = [{
    Stands only in the argument list of `kern.instance`, for a number such as a Python `float`. It takes the type of
    the typed value that it meets. The concrete parameter is `f64`.
  }];
}

def Kern_View : Kern_Type<"View", "view"> {
  let summary = "a view";
  let description = [{
    Elements in memory, along 0 to 8 axes. A view owns nothing, and two views may overlap. Extents and strides have 64
    bits. The element type is a number, `i1` (stored as one byte), or a struct.

    ```mlir
    !kern.view<?x4xf32>                       // dense, in C order
    !kern.view<?x?xf32, strided<[?, 1]>>      // a dense last axis; rows lie anywhere
    !kern.view<?xf64, strided<[?]>, align 1>  // any stride in bytes, at any address
    !kern.view<16xsi32, local>                // one thread's own
    ```

    A static stride counts elements. `align` says what every element's address is a multiple of; the default, which is
    also the most, is the element's natural alignment. The memory space is `global` (the default), `shared`, `local` or
    `constant`.
  }];
  let parameters = (ins "::mlir::Type":$elementType, ArrayRefParameter<"int64_t">:$shape,
                        ArrayRefParameter<"int64_t", "empty for a contiguous view">:$strides,
                        "::kern::Space":$space, "unsigned":$alignment);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// A contiguous view, naturally aligned.
    static ViewType dense(::mlir::Type elementType, ::llvm::ArrayRef<int64_t> shape, Space space = Space::Global);
    /// A view with the given strides in elements, which is contiguous if they say so.
    static ViewType strided(::mlir::Type elementType, ::llvm::ArrayRef<int64_t> shape,
                            ::llvm::ArrayRef<int64_t> strides, Space space, uint64_t alignment);

    unsigned getRank() const { return getShape().size(); }
    bool isContiguous() const { return getStrides().empty(); }
    /// The stride of each axis in elements, or ShapedType::kDynamic. Contiguous views have them too.
    ::llvm::SmallVector<int64_t> getElementStrides() const;
    /// Whether every view of this type is also one of `other`.
    bool isSubtypeOf(ViewType other) const;
  }];
}

def Kern_Struct : Kern_Type<"Struct", "struct"> {
  let summary = "a struct";
  let description = [{
    A value with named fields. Its layout in memory is C's, unless offsets and a size in bytes are given. A struct that
    holds a view or a tuple has no layout, and cannot be an element of a view.

    ```mlir
    !kern.struct<"Point", x: f32, y: f32>
    !kern.struct<"Packed", tag: ui8 at 0, value: f64 at 1, size 9>
    ```
  }];
  let parameters = (ins StringRefParameter<>:$name, ArrayRefParameter<"::mlir::StringAttr">:$fieldNames,
                        ArrayRefParameter<"::mlir::Type">:$fieldTypes,
                        ArrayRefParameter<"int64_t", "empty for C's layout">:$offsets,
                        "int64_t":$explicitSize);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    std::optional<unsigned> findField(::llvm::StringRef name) const;
    /// In bytes. The struct must be storable.
    int64_t getOffset(unsigned field) const;
  }];
}

def Kern_Array : Kern_Type<"Array", "array"> {
  let summary = "a fixed array";
  let description = "A value of 1 to 4,096 items of one storable type, for a field of a struct: `!kern.array<3xf32>`.";
  let parameters = (ins "int64_t":$size, "::mlir::Type":$elementType);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Kern_Root : Kern_Type<"Root", "root"> {
  let summary = "a root";
  let description = "In the low-level form, what a byte offset counts from: a pointer, an allocation or a table.";
  let parameters = (ins EnumParameter<Kern_Space>:$space);
  let assemblyFormat = "`<` $space `>`";
}

def Kern_ConstAttr : AttrDef<Kern_Dialect, "Const"> {
  let mnemonic = "const";
  let summary = "a compile-time argument of an instance";
  let description = "Holds what `kern.literal` can.";
  let parameters = (ins "::mlir::Attribute":$value);
  let assemblyFormat = "`<` custom<Literal>($value) `>`";
}

//===----------------------------------------------------------------------===//
// Constraints
//===----------------------------------------------------------------------===//

class Kern_AutoOr<string test, string summary>
    : Type<CPred<"::kern::isAuto($_self) || " # test # "($_self)">, summary>;

def Kern_Any : Kern_AutoOr<"::kern::isValueType", "a number, view, tuple, struct or array">;
def Kern_Scalar : Kern_AutoOr<"::kern::isScalar", "a number or i1">;
def Kern_Bool : Kern_AutoOr<"::kern::isBool", "i1">;
def Kern_Index : Kern_AutoOr<"::kern::isIndex", "si64">;
def Kern_AnyView : Kern_AutoOr<"::llvm::isa<::kern::ViewType>", "a view">;
def Kern_Window : Kern_AutoOr<"::kern::isWindow", "a view of one axis with a fixed extent of 1 to 64">;
def Kern_Data : Kern_AutoOr<"::kern::isStorable", "a number, i1, or a struct or array with a layout">;
def Kern_LaneSet : Kern_AutoOr<"::kern::isLaneSet", "ui64">;

// The type of the operands `to`, of any number, follows from that of `from`.
class Kern_Follows<string from, string to, string transform>
    : TypesMatchWith<"the type of '" # to # "' follows from that of '" # from # "'", from, to, transform,
                     "::kern::detail::allAre">;
class Kern_IndexLike<string from, string to> : Kern_Follows<from, to, "::kern::indexLike($_self)">;
class Kern_OptionalIndexLike<string from, string to>
    : OptionalTypesMatchWith<"'" # to # "' is an index", from, to, "::kern::indexLike($_self)">;

// No effects, and safe to run speculatively, once concrete. Generic ops mirror syntax, so nothing may move them.
def Kern_PureTrait : NativeOpTrait<"PureIfConcrete"> { let cppNamespace = "::kern"; }
def Kern_Pure : TraitList<[MemoryEffectsOpInterface, ConditionallySpeculatable, Kern_PureTrait]>;

// Stands in generic functions alone.
def Kern_GenericOnly : NativeOpTrait<"GenericOnly"> { let cppNamespace = "::kern"; }

// Stands in a program, or in a generic function that one calls.
def Kern_OnHost : NativeOpTrait<"OnHost"> { let cppNamespace = "::kern"; }

// Needs a kernel with explicit groups. All the threads of a group, or of a warp, run a collective together.
def Kern_NeedsGroups : NativeOpTrait<"NeedsGroups"> { let cppNamespace = "::kern"; }
def Kern_GroupCollective : NativeOpTrait<"GroupCollective"> { let cppNamespace = "::kern"; }
def Kern_WarpCollective : NativeOpTrait<"WarpCollective"> { let cppNamespace = "::kern"; }

class Kern_Op<string mnemonic, list<Trait> traits = []> : Op<Kern_Dialect, mnemonic, traits> {
  // Bytecode holds an op's attributes by name. MLIR's default is by position, where a new one breaks every old file.
  let useCustomPropertiesEncoding = 1;
  bit hasAttributes = !foldl(!not(!empty(!filter(trait, traits, !eq(trait, AttrSizedOperandSegments)))),
                             !range(!size(arguments)), found, position,
                             !or(found, !initialized(!getdagarg<AttrConstraint>(arguments, position))));
  string encoding = !if(hasAttributes, [{
    ::mlir::LogicalResult $cppClass::readProperties(::mlir::DialectBytecodeReader &reader, ::mlir::OperationState &state) {
      return ::kern::detail::readNamedAttributes(reader, [&](::mlir::Attribute attributes, auto error) {
        return setPropertiesFromAttr(state.getOrAddProperties<Properties>(), attributes, error);
      });
    }
    void $cppClass::writeProperties(::mlir::DialectBytecodeWriter &writer) {
      ::kern::detail::writeNamedAttributes(writer, *this);
    }
  }], "");
  let extraClassDefinition = encoding;
}

#endif
