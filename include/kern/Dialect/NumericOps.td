// Arithmetic, conversions and math functions.
#ifndef KERN_DIALECT_NUMERICOPS_TD
#define KERN_DIALECT_NUMERICOPS_TD

include "kern/Dialect/Interfaces.td"

class Kern_Domain<string enumerator, string summary>
    : Type<CPred<"::kern::isAuto($_self) || ::kern::inDomain($_self, ::kern::Domain::" # enumerator # ")">, summary> {
  string domain = "::kern::Domain::" # enumerator;
}
def Kern_Ordered : Kern_Domain<"Ordered", "a number or i1">;
def Kern_Number : Kern_Domain<"Number", "a signed or unsigned integer, or a float">;
def Kern_Bits : Kern_Domain<"Bits", "a signed or unsigned integer, or i1">;
def Kern_Integer : Kern_Domain<"Integer", "a signed or unsigned integer">;
def Kern_Float : Kern_Domain<"Float", "f16, f32 or f64">;

defvar rounded = " Integers wrap. Floats round to nearest, ties to even.";
defvar accurate = " Within 4 ulp; infinities, NaN and signed zero are as in C.";

class Kern_NumericOp<string mnemonic, Kern_Domain type, string meaning, string details, list<Trait> traits>
    : Kern_Op<mnemonic, traits # [Kern_Pure, Kern_NumericOpInterface]> {
  let summary = meaning;
  let description = details;
  let hasFolder = 1;
  let extraClassDeclaration = "static ::kern::Domain getDomain() { return " # type.domain # "; }";
  let extraClassDefinition = encoding # [{
    ::mlir::OpFoldResult $cppClass::fold(FoldAdaptor adaptor) {
      return ::kern::foldNumeric(*this, adaptor.getOperands());
    }
  }];
}

class Kern_UnaryOp<string mnemonic, Kern_Domain type, string meaning, string details>
    : Kern_NumericOp<mnemonic, type, meaning, details, [SameOperandsAndResultType]> {
  let arguments = (ins type:$x, UnitAttr:$fast);
  let results = (outs type:$result);
  let assemblyFormat = "(`fast` $fast^)? $x attr-dict `` custom<Type>(type($result))";
}

class Kern_BinaryOp<string mnemonic, Kern_Domain type, string meaning, string details>
    : Kern_NumericOp<mnemonic, type, meaning, details, [SameOperandsAndResultType]> {
  let arguments = (ins type:$x, type:$y, UnitAttr:$fast);
  let results = (outs type:$result);
  let assemblyFormat = "(`fast` $fast^)? $x `,` $y attr-dict `` custom<Type>(type($result))";
}

// One float goes in; the type of the result is `transform` of its type.
class Kern_QueryOp<string mnemonic, string meaning, string details, string transform = "::kern::boolLike($_self)">
    : Kern_NumericOp<mnemonic, Kern_Float, meaning, details, [Kern_Follows<"x", "result", transform>]> {
  let arguments = (ins Kern_Float:$x, UnitAttr:$fast);
  let results = (outs Kern_Any:$result);
  let assemblyFormat = "(`fast` $fast^)? $x attr-dict `` custom<Type>(type($x))";
}

class Kern_MathOp<string mnemonic, string meaning> : Kern_UnaryOp<mnemonic, Kern_Float, meaning, accurate>;

def Kern_ConstantOp : Kern_Op<"constant", [ConstantLike, Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "A typed number";
  let description = [{
    `kern.constant 0.5 : f32`. A generic function has no typed values: it casts a `kern.literal` instead.
  }];
  let arguments = (ins TypedAttrInterface:$value);
  let results = (outs Kern_Ordered:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Kern_UndefinedOp : Kern_Op<"undefined", [Pure]> {
  let summary = "A value that is never used";
  let description = [{
    Fills a result of `scf` on a path where nothing reads it. The compiler may put any value of the type in its place.
    It is not poison: computing with it is harmless, but a view that it gives must not be accessed.
  }];
  let results = (outs AnyType:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Kern_AddOp : Kern_BinaryOp<"add", Kern_Number, "x + y", rounded>;
def Kern_SubOp : Kern_BinaryOp<"sub", Kern_Number, "x - y", rounded>;
def Kern_MulOp : Kern_BinaryOp<"mul", Kern_Number, "x * y", rounded>;
def Kern_DivOp : Kern_BinaryOp<"div", Kern_Float, "x / y",
  "Correctly rounded. In a generic function, two integers are divided as `f64`.">;
def Kern_FloorDivOp : Kern_BinaryOp<"floordiv", Kern_Number, "x / y, rounded down",
  "An integer divided by 0 is 0, and `MIN // -1` wraps. Floats give the bits of NumPy's `floor_divide`.">;
def Kern_ModOp : Kern_BinaryOp<"mod", Kern_Number, "The remainder that has the sign of y",
  "An integer modulo 0 is 0. Floats give the bits of NumPy's `remainder`.">;
def Kern_PowOp : Kern_BinaryOp<"pow", Kern_Number, "x to the power y",
  "Integers wrap, and a negative power truncates: it is 0 unless x is 1 or -1. Floats:" # accurate #
  " In a generic function, a compile-time y of 2 gives `x * x`.">;
def Kern_NegOp : Kern_UnaryOp<"neg", Kern_Number, "-x", "Integers wrap. A float has its sign flipped.">;
def Kern_AbsOp : Kern_UnaryOp<"abs", Kern_Number, "|x|", "`abs(MIN)` wraps. A float has its sign cleared.">;
def Kern_MinOp : Kern_BinaryOp<"min", Kern_Ordered, "The lesser of x and y", "NaN wins, and -0 is below +0.">;
def Kern_MaxOp : Kern_BinaryOp<"max", Kern_Ordered, "The greater of x and y", "NaN wins, and -0 is below +0.">;
def Kern_FMinOp : Kern_BinaryOp<"fmin", Kern_Ordered, "The lesser of x and y", "NaN loses, and -0 is below +0.">;
def Kern_FMaxOp : Kern_BinaryOp<"fmax", Kern_Ordered, "The greater of x and y", "NaN loses, and -0 is below +0.">;

def Kern_AndOp : Kern_BinaryOp<"and", Kern_Bits, "x & y", "Bit by bit.">;
def Kern_OrOp : Kern_BinaryOp<"or", Kern_Bits, "x | y", "Bit by bit.">;
def Kern_XorOp : Kern_BinaryOp<"xor", Kern_Bits, "x ^ y", "Bit by bit.">;
def Kern_NotOp : Kern_UnaryOp<"not", Kern_Bits, "~x", "Bit by bit, so logical for `i1`.">;
def Kern_ShlOp : Kern_BinaryOp<"shl", Kern_Integer, "x << y",
  "0 if y is negative or at least the width. In a generic function the result has the type of x, whatever y's is.">;
def Kern_ShrOp : Kern_BinaryOp<"shr", Kern_Integer, "x >> y",
  "Copies the sign of a signed x. If y is negative or at least the width: 0, or -1 for a negative x. Typed as `shl`.">;
def Kern_PopcountOp : Kern_UnaryOp<"popcount", Kern_Integer, "The number of bits that are set", "In two's complement.">;
def Kern_ClzOp : Kern_UnaryOp<"clz", Kern_Integer, "The number of leading zero bits", "The width for 0.">;
def Kern_CtzOp : Kern_UnaryOp<"ctz", Kern_Integer, "The number of trailing zero bits", "The width for 0.">;
def Kern_MulHiOp : Kern_BinaryOp<"mul_hi", Kern_Integer, "The high half of x * y", "Of the exact, double-width product.">;

def Kern_FmaOp : Kern_NumericOp<"fma", Kern_Float, "x * y + z", "Rounded once; for `f16`, to `f32` first.",
                                [SameOperandsAndResultType]> {
  let arguments = (ins Kern_Float:$x, Kern_Float:$y, Kern_Float:$z, UnitAttr:$fast);
  let results = (outs Kern_Float:$result);
  let assemblyFormat = "(`fast` $fast^)? $x `,` $y `,` $z attr-dict `` custom<Type>(type($result))";
}
def Kern_SqrtOp : Kern_UnaryOp<"sqrt", Kern_Float, "The square root", "Correctly rounded.">;
def Kern_FloorOp : Kern_UnaryOp<"floor", Kern_Float, "x rounded down", "Exact.">;
def Kern_CeilOp : Kern_UnaryOp<"ceil", Kern_Float, "x rounded up", "Exact.">;
def Kern_TruncOp : Kern_UnaryOp<"trunc", Kern_Float, "x rounded toward zero", "Exact.">;
def Kern_RintOp : Kern_UnaryOp<"rint", Kern_Float, "x rounded to the nearest whole number", "Ties go to even.">;
def Kern_CopysignOp : Kern_BinaryOp<"copysign", Kern_Float, "x with the sign of y", "Exact.">;
def Kern_NextafterOp : Kern_BinaryOp<"nextafter", Kern_Float, "The neighbour of x toward y", "As in C.">;
def Kern_FmodOp : Kern_BinaryOp<"fmod", Kern_Number, "The remainder that has the sign of x",
  "Exact. An integer modulo 0 is 0.">;
def Kern_IeeeRemainderOp : Kern_BinaryOp<"ieee_remainder", Kern_Float, "The remainder that is nearest to zero",
  "Exact, as C's `remainder`.">;
def Kern_IsNanOp : Kern_QueryOp<"isnan", "Whether x is NaN", "Gives `i1`.">;
def Kern_IsInfOp : Kern_QueryOp<"isinf", "Whether x is infinite", "Gives `i1`.">;
def Kern_IsFiniteOp : Kern_QueryOp<"isfinite", "Whether x is neither infinite nor NaN", "Gives `i1`.">;
def Kern_SignbitOp : Kern_QueryOp<"signbit", "Whether the sign bit of x is set", "Gives `i1`.">;
def Kern_FrexpOp : Kern_QueryOp<"frexp", "The fraction and exponent of x",
  "Gives `tuple<T, si32>`, as in C. The exponent of an infinity or NaN is 0.", "::kern::frexpLike($_self)">;
def Kern_ModfOp : Kern_QueryOp<"modf", "The fractional and whole parts of x",
  "Gives `tuple<T, T>`, as in C.", "::kern::pairLike($_self)">;
def Kern_LdexpOp : Kern_NumericOp<"ldexp", Kern_Float, "x * 2^y", "y is `si64`. Rounded once.",
                                  [AllTypesMatch<["x", "result"]>, Kern_IndexLike<"x", "y">]> {
  let arguments = (ins Kern_Float:$x, Kern_Index:$y, UnitAttr:$fast);
  let results = (outs Kern_Float:$result);
  let assemblyFormat = "(`fast` $fast^)? $x `,` $y attr-dict `` custom<Type>(type($x))";
}

def Kern_SinOp : Kern_MathOp<"sin", "The sine">;
def Kern_CosOp : Kern_MathOp<"cos", "The cosine">;
def Kern_TanOp : Kern_MathOp<"tan", "The tangent">;
def Kern_AsinOp : Kern_MathOp<"asin", "The inverse sine">;
def Kern_AcosOp : Kern_MathOp<"acos", "The inverse cosine">;
def Kern_AtanOp : Kern_MathOp<"atan", "The inverse tangent">;
def Kern_SinhOp : Kern_MathOp<"sinh", "The hyperbolic sine">;
def Kern_CoshOp : Kern_MathOp<"cosh", "The hyperbolic cosine">;
def Kern_TanhOp : Kern_MathOp<"tanh", "The hyperbolic tangent">;
def Kern_AsinhOp : Kern_MathOp<"asinh", "The inverse hyperbolic sine">;
def Kern_AcoshOp : Kern_MathOp<"acosh", "The inverse hyperbolic cosine">;
def Kern_AtanhOp : Kern_MathOp<"atanh", "The inverse hyperbolic tangent">;
def Kern_ExpOp : Kern_MathOp<"exp", "e^x">;
def Kern_Exp2Op : Kern_MathOp<"exp2", "2^x">;
def Kern_Expm1Op : Kern_MathOp<"expm1", "e^x - 1">;
def Kern_LogOp : Kern_MathOp<"log", "The natural logarithm">;
def Kern_Log2Op : Kern_MathOp<"log2", "The logarithm to base 2">;
def Kern_Log10Op : Kern_MathOp<"log10", "The logarithm to base 10">;
def Kern_Log1pOp : Kern_MathOp<"log1p", "log(1 + x)">;
def Kern_CbrtOp : Kern_MathOp<"cbrt", "The cube root">;
def Kern_RsqrtOp : Kern_MathOp<"rsqrt", "1 / sqrt(x)">;
def Kern_ErfOp : Kern_MathOp<"erf", "The error function">;
def Kern_ErfcOp : Kern_MathOp<"erfc", "1 - erf(x)">;
def Kern_GammaOp : Kern_MathOp<"gamma", "The gamma function">;
def Kern_LgammaOp : Kern_UnaryOp<"lgamma", Kern_Float, "log |gamma(x)|",
  accurate # " For a negative x the ulp is that of max(1, |result|).">;
def Kern_Atan2Op : Kern_BinaryOp<"atan2", Kern_Float, "The angle of the point (y, x), as C's atan2(x, y)", accurate>;
def Kern_HypotOp : Kern_BinaryOp<"hypot", Kern_Float, "sqrt(x^2 + y^2), without early overflow", accurate>;

def Kern_CmpOp : Kern_Op<"cmp", [Kern_Pure, SameTypeOperands, Kern_Follows<"x", "result", "::kern::boolLike($_self)">]> {
  let summary = "Compares x with y";
  let description = [{
    `kern.cmp lt, %x, %y : f32`. With a NaN only `ne` holds. In a generic function, integers compare exactly whatever
    their types, tuples compare item by item, and `eq` and `ne` also take types, strings, functions and `none`.
  }];
  let arguments = (ins Kern_Predicate:$predicate, Kern_Ordered:$x, Kern_Ordered:$y);
  let results = (outs Kern_Bool:$result);
  let assemblyFormat = "$predicate `,` $x `,` $y attr-dict `` custom<Type>(type($x))";
  let hasFolder = 1;
}

def Kern_WhereOp : Kern_Op<"where", [Kern_Pure, AllTypesMatch<["x", "y", "result"]>,
                                     Kern_Follows<"result", "condition", "::kern::boolLike($_self)">]> {
  let summary = "x if the condition holds, else y";
  let description = "Takes values of any one type. In a generic function, x and y join as a variable's values do.";
  let arguments = (ins Kern_Bool:$condition, Kern_Any:$x, Kern_Any:$y);
  let results = (outs Kern_Any:$result);
  let assemblyFormat = "$condition `,` $x `,` $y attr-dict `` custom<Type>(type($result))";
  let hasFolder = 1;
}

// A generic function names the new type with an attribute or with a value: `%x to f32`, `%x to %t`. A concrete one
// has it as the type of the result: `%x : si32 to f32`.
class Kern_ConversionOp<string mnemonic, Type type, dag options = (ins)> : Kern_Op<mnemonic, [Kern_Pure]> {
  let arguments = !con((ins type:$x, Optional<Kern_Auto>:$typeValue, OptionalAttr<TypeAttr>:$typeName), options);
  let results = (outs type:$result);
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$x), [{
    build($_builder, $_state, type, x, ::mlir::Value(), ::mlir::TypeAttr());
  }]>];
  let assemblyFormat = "$x `` custom<Conversion>(type($x), $typeValue, $typeName, type($result)) attr-dict";
  let hasVerifier = 1;
}

def Kern_CastOp : Kern_ConversionOp<"cast", Kern_Any, (ins UnitAttr:$weak)> {
  let summary = "Converts a number, or forgets something about a view";
  let description = [{
    An integer wraps to a narrower one. A float truncates to an integer and saturates, and NaN gives 0. Conversions to a
    float round once. A cast to `i1` is `x != 0`. A view can be cast to a type that promises less.

    In a generic function, a cast to `i1` gives the truth of any value, and a cast to `!kern.weak` gives a weak float.
    That becomes a cast to `f64` marked `{weak}`, which a later cast to a float type skips.

    ```mlir
    %a = kern.cast %x to f32
    %b = kern.cast %x to %t
    %c = kern.cast %n : si32 to f32
    ```
  }];
  let hasFolder = 1;
}

def Kern_BitcastOp : Kern_ConversionOp<"bitcast", AnyType> {
  let summary = "The same bits as another type";
  let description = [{
    Both types are numbers of one width. In a concrete function either may be a signless integer, which is how values
    pass to and from `arith` and `scf.for`.
  }];
  let hasFolder = 1;
}

// Code that kern does not see into. It must have no effects, and must not depend on other threads.
class Kern_ForeignOp<string mnemonic, dag text> : Kern_Op<mnemonic, [Kern_Pure, AttrSizedOperandSegments]> {
  let arguments = !con(text, (ins Variadic<AnyType>:$arguments, Optional<Kern_Auto>:$typeValue));
  let results = (outs AnyType:$result);
  let hasVerifier = 1;
  string tail = [{
    `` `(` $arguments `)` (`to` $typeValue^)? attr-dict
    `` custom<Function>(ref($arguments), type($arguments), type($result))
  }];
}

def Kern_AsmOp : Kern_ForeignOp<"asm", (ins StrAttr:$text, StrAttr:$constraints)> {
  let summary = "Inline PTX";
  let description = [{
    `$0` is the result and `$1` the first argument. Each constraint is `h`, `r` or `l` for 16, 32 or 64 bits, `f` for
    `f32` or `d` for `f64`. The text must have no side effect. A generic function gives the result's type as a value.

    ```mlir
    %r = kern.asm "tanh.approx.f32 $0, $1;", "=f,f"(%v) : (f32) -> f32
    %s = kern.asm "tanh.approx.f32 $0, $1;", "=f,f"(%v) to %t
    ```
  }];
  let assemblyFormat = "$text `,` $constraints" # tail;
}

def Kern_ExternOp : Kern_ForeignOp<"extern", (ins StrAttr:$symbol)> {
  let summary = "Calls a function of the target's own math library";
  let description = [{
    `kern.extern "__nv_cbrtf"(%x) : (f32) -> f32`, for remap rules. Only CUDA has such a library, libdevice.
  }];
  let assemblyFormat = "$symbol" # tail;
}

#endif
