// Ops that mirror a language's syntax. They stand in generic functions alone, and the specializer removes them.
#ifndef KERN_DIALECT_GENERICOPS_TD
#define KERN_DIALECT_GENERICOPS_TD

include "kern/Dialect/Base.td"

class Kern_GenericOp<string mnemonic, list<Trait> traits = []> : Kern_Op<mnemonic, traits # [Kern_GenericOnly]>;
class Kern_GenericValueOp<string mnemonic, list<Trait> traits = []> : Kern_GenericOp<mnemonic, traits> {
  let results = (outs Kern_Auto:$result);
}

def Kern_LiteralOp : Kern_GenericValueOp<"literal"> {
  let summary = "A compile-time value";
  let description = [{
    An integer (of up to 255 bits), a float (`0.1`, `1.0e-9`, `inf`, `nan`), `true`, `false`, a string, `none`, a type, or
    a function or class (`@f`). Integers and floats are *weak*: they take the type of the typed value that they meet.
  }];
  let arguments = (ins AnyAttr:$value);
  let assemblyFormat = "custom<Literal>($value) attr-dict";
  let hasVerifier = 1;
}

def Kern_VarOp : Kern_GenericValueOp<"var"> {
  let summary = "A variable";
  let description = [{
    `%n = kern.var "n"`, or `kern.var "x" = %x` for a parameter, whose value stays weak. Only `kern.read`,
    `kern.assign`, `kern.modify` and `kern.capture` may use the result. Where paths join, a variable has the promotion
    of its types; an unassigned number reads 0. One marked `{temporary}` holds part of an expression, so a weak integer
    stays weak in it.

    A parameter's variable that is marked `{reference}` names the caller's argument until it is assigned: `kern.modify`
    then changes the variable, field or element that the caller passed. That is the place from which the argument's own
    `kern.read`, `kern.get` and `kern.load` ops took it. An argument that is computed is a copy. A parameter that is not
    changed is a copy of an element too.
  }];
  let arguments = (ins StrAttr:$label, Optional<Kern_Auto>:$initial, UnitAttr:$temporary, UnitAttr:$reference);
  let assemblyFormat = "$label (`=` $initial^)? attr-dict";
  let hasVerifier = 1;
}

def Kern_ReadOp : Kern_GenericValueOp<"read"> {
  let summary = "The value of a variable";
  let description = "`%v = kern.read %n`";
  let arguments = (ins Kern_Auto:$variable);
  let assemblyFormat = "$variable attr-dict";
  let hasVerifier = 1;
}

def Kern_AssignOp : Kern_GenericOp<"assign"> {
  let summary = "Gives a variable a value, and that value's type";
  let description = "`kern.assign %v to %n`. A weak integer becomes `si64`; a weak float stays weak.";
  let arguments = (ins Kern_Auto:$value, Kern_Auto:$variable);
  let assemblyFormat = "$value `to` $variable attr-dict";
  let hasVerifier = 1;
}

def Kern_UpdateOp : Kern_GenericValueOp<"update"> {
  let summary = "Assigns to a part of a value";
  let description = [{
    `%new = kern.update %base[%k1, %k2] = %v` is `base[k1][k2] = v`, where a string key names a field. Once the path
    enters a view, that part alone is stored to memory. The result is the new base. If that differs from the old
    one and is not used, the change would be lost, which is an error.
  }];
  let arguments = (ins Kern_Auto:$base, Variadic<Kern_Auto>:$path, Kern_Auto:$value);
  let assemblyFormat = "$base `[` $path `]` `=` $value attr-dict";
}

def Kern_ModifyOp : Kern_GenericOp<"modify"> {
  let summary = "Assigns to a part of a variable";
  let description = [{
    `kern.modify %p[%k1, %k2] = %v` is `kern.update` on what the variable names. Unlike `kern.assign`, it reaches the
    caller through a `{reference}`.
  }];
  let arguments = (ins Kern_Auto:$variable, Variadic<Kern_Auto>:$path, Kern_Auto:$value);
  let assemblyFormat = "$variable `[` $path `]` `=` $value attr-dict";
  let hasVerifier = 1;
}

def Kern_CaptureOp : Kern_GenericValueOp<"capture"> {
  let summary = "A variable itself, for a closure";
  let description = [{
    `%c = kern.capture %n` is an operand of `kern.closure`. In that function, `kern.var "n" = %parameter` is the same
    variable, to read and to assign. A closure that outlives the variable keeps its last value, and cannot change it.
  }];
  let arguments = (ins Kern_Auto:$variable);
  let assemblyFormat = "$variable attr-dict";
  let hasVerifier = 1;
}

def Kern_ProvideOp : Kern_GenericOp<"provide"> {
  let summary = "Gives a value to every function that the kernel calls";
  let description = [{
    `kern.provide "weights" = %w` stands directly in a kernel's body, once for each key. The value becomes a hidden
    argument of the functions that ask for it, and of their callers.
  }];
  let arguments = (ins StrAttr:$key, Kern_Auto:$value);
  let assemblyFormat = "$key `=` $value attr-dict";
  let hasVerifier = 1;
}

def Kern_ProvidedOp : Kern_GenericValueOp<"provided"> {
  let summary = "The value that the kernel has provided";
  let description = [{ `%w = kern.provided "weights"`, at any depth of calls. }];
  let arguments = (ins StrAttr:$key);
  let assemblyFormat = "$key attr-dict";
}

def Kern_FromEndOp : Kern_GenericValueOp<"from_end"> {
  let summary = "Marks an index that was written with a leading minus";
  let description = "If the index is negative at compile time, it counts from the end. Any other is left as it is.";
  let arguments = (ins Kern_Auto:$index);
  let assemblyFormat = "$index attr-dict";
}

def Kern_UnpackOp : Kern_GenericOp<"unpack"> {
  let summary = "The items of a tuple or array";
  let description = "`%a, %b = kern.unpack %t into 2`. Any other number of items is an error.";
  let arguments = (ins Kern_Auto:$aggregate);
  let results = (outs Variadic<Kern_Auto>:$items);
  let assemblyFormat = "$aggregate `into` custom<Count>(type($items)) attr-dict";
}

def Kern_TypeofOp : Kern_GenericValueOp<"typeof"> {
  let summary = "The type of a value, as a compile-time value";
  let description = "A weak integer gives `si64`, a weak float `f64`, and a record its class.";
  let arguments = (ins Kern_Auto:$value);
  let assemblyFormat = "$value attr-dict";
}

def Kern_RetypeOp : Kern_GenericValueOp<"retype"> {
  let summary = "A struct type like another, with a different array as its one field";
  let description = [{
    `kern.retype %vector(%shape, %t)` keeps the names of the struct and of its field, and so its class. The shape is a
    compile-time number or tuple, and `%t` the type of the innermost items.
  }];
  let arguments = (ins Kern_Auto:$like, Kern_Auto:$shape, Kern_Auto:$element);
  let assemblyFormat = "$like `(` $shape `,` $element `)` attr-dict";
}

def Kern_IsaOp : Kern_GenericValueOp<"isa"> {
  let summary = "Whether a type is of a class";
  let description = [{
    `kern.isa %t, integer`. The classes are `bool`, `integer`, `signed`, `unsigned`, `float`, `number` (an integer or a
    float), `view`, `tuple`, `struct` and `array`. An operand that is no type stands for its own type.

    These test the operand itself: `weak`, `constant` (wholly known at compile time), `record`, `function`, `string` and
    `type` (a type or a class).
  }];
  let arguments = (ins Kern_Auto:$value, Kern_TypeClass:$typeClass);
  let assemblyFormat = "$value `,` $typeClass attr-dict";
}

def Kern_SupportsOp : Kern_GenericValueOp<"supports"> {
  let summary = "Whether the target has a feature, at compile time";
  let description = [{ `kern.supports "fma"` }];
  let arguments = (ins StrAttr:$feature);
  let assemblyFormat = "$feature attr-dict";
}

def Kern_ClosureOp : Kern_GenericValueOp<"closure"> {
  let summary = "A function with its first arguments bound";
  let description = "`kern.closure @f(%a, %b)` holds the values that they have now, or the variables of `kern.capture`.";
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<Kern_Auto>:$captures);
  let assemblyFormat = "$callee `(` $captures `)` attr-dict";
}

def Kern_ApplyOp : Kern_GenericValueOp<"apply"> {
  let summary = "Calls a value";
  let description = [{
    `kern.apply %f(%a, %b)`. Calling a number type casts; calling a struct or array type builds one, and casts its
    items. With `keywords ["k"]`, the last arguments go to the parameters or fields of those names. With
    `{spread = array<i64: 1>}`, argument 1 is a tuple that stands for its items.
  }];
  let arguments = (ins Kern_Auto:$callee, Variadic<Kern_Auto>:$arguments, OptionalAttr<StrArrayAttr>:$keywords,
                       OptionalAttr<DenseI64ArrayAttr>:$spread);
  let assemblyFormat = "$callee `(` $arguments `)` (`keywords` $keywords^)? attr-dict";
  let hasVerifier = 1;
}

def Kern_RangeOp : Kern_GenericValueOp<"range"> {
  let summary = "The integers from start to before stop, for a loop";
  let description = [{
    `kern.range %stop`, `kern.range %start, %stop` or `kern.range %start, %stop, %step`, as in Python. They are `si64`.
    A step of 0 is an error.
  }];
  let arguments = (ins Variadic<Kern_Auto>:$bounds);
  let assemblyFormat = "$bounds attr-dict";
  let hasVerifier = 1;
}

def Kern_IfOp : Kern_GenericOp<"if", [NoTerminator, NoRegionArguments]> {
  let summary = "Runs one of two regions";
  let description = "The condition is the truth of any value. If it is known at compile time, only that region is typed.";
  let arguments = (ins Kern_Auto:$condition);
  let regions = (region MaxSizedRegion<1>:$thenRegion, MaxSizedRegion<1>:$elseRegion);
  let assemblyFormat = "$condition $thenRegion (`else` $elseRegion^)? attr-dict";
}

def Kern_WhileOp : Kern_GenericOp<"while", [NoTerminator, NoRegionArguments]> {
  let summary = "Repeats a region while a condition holds";
  let description = [{
    ```mlir
    kern.while {
      %more = kern.cmp lt, %a, %b
      kern.condition %more
    } do {
    }
    ```
  }];
  let regions = (region MaxSizedRegion<1>:$conditionRegion, MaxSizedRegion<1>:$body);
  let assemblyFormat = "$conditionRegion `do` $body attr-dict";
  let hasVerifier = 1;
}

def Kern_ConditionOp : Kern_GenericOp<"condition", [Terminator, HasParent<"WhileOp">]> {
  let summary = "Ends the first region of a `kern.while`";
  let description = "The loop goes on if the value is true.";
  let arguments = (ins Kern_Auto:$condition);
  let assemblyFormat = "$condition attr-dict";
}

def Kern_ForOp : Kern_GenericOp<"for", [NoTerminator]> {
  let summary = "Runs a region for each item";
  let description = [{
    `kern.for %x in %items { ... }` takes a range, a view (along its first axis), a tuple or an array. The last two are
    unrolled. `kern.for unroll %j in %range` unrolls a compile-time range, so that `%j` is a compile-time value.
  }];
  let arguments = (ins Kern_Auto:$items, UnitAttr:$unroll);
  let regions = (region SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

class Kern_LoopExitOp<string mnemonic, string meaning> : Kern_GenericOp<mnemonic, [Terminator]> {
  let summary = meaning;
  let description = "It may stand at any depth of `kern.if` within the loop's body.";
  let assemblyFormat = "attr-dict";
  let hasVerifier = 1;
}
def Kern_BreakOp : Kern_LoopExitOp<"break", "Leaves the innermost loop">;
def Kern_ContinueOp : Kern_LoopExitOp<"continue", "Goes on with the next iteration of the innermost loop">;

def Kern_RaiseOp : Kern_GenericOp<"raise", [Terminator]> {
  let summary = "Fails with a message";
  let description = [{
    At run time it is a failed `kern.assert`. A function that raises on every path does not compile. With values, as in
    `kern.raise "{} is too large"(%n)`, the text is a format like that of `kern.assert`; without, it is plain.
  }];
  let arguments = (ins StrAttr:$message, Variadic<Kern_Auto>:$values);
  let assemblyFormat = "$message (`` `(` $values^ `)`)? attr-dict";
  let hasVerifier = 1;
}

def Kern_RefuseOp : Kern_GenericOp<"refuse"> {
  let summary = "A compile error that says what values are";
  let description = [{
    `kern.refuse "'x' must be a float, but it is {}"(%x)` is an error if the specializer reaches it. Each `{}` stands for
    the next value's type or constant; `{{` and `}}` are braces.
  }];
  let arguments = (ins StrAttr:$message, Variadic<Kern_Auto>:$values);
  let assemblyFormat = "$message (`` `(` $values^ `)`)? attr-dict";
  let hasVerifier = 1;
}

def Kern_UnusableOp : Kern_GenericValueOp<"unusable"> {
  let summary = "Stands for a value that a kernel cannot have";
  let description = [{
    It can be passed, stored in a variable or a record, and tested with `kern.same` and `kern.isa`. Any other use is a
    compile error with this message.
  }];
  let arguments = (ins StrAttr:$message);
  let assemblyFormat = "$message attr-dict";
}

def Kern_UnsupportedOp : Kern_GenericValueOp<"unsupported"> {
  let summary = "Stands for code that a front end could not translate";
  let description = "It is a compile error with this message, but only if the specializer reaches it.";
  let arguments = (ins StrAttr:$message);
  let assemblyFormat = "$message attr-dict";
}

#endif
