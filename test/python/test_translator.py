"""The text that the translator writes, and what it refuses. test/run checks what that text computes."""

import re
import struct
import subprocess
import textwrap

import pytest

from kern._translate import prelude, spellings
from kern._translate.files import translate_file
from kern._translate.text import TranslateError, spell

HEADER = "import math, kern, numpy as np\n"


@pytest.fixture
def translate(tmp_path):
    """Translates source text that starts on line 2, and has kern-opt verify the result."""

    def run(source, name="main.py"):
        path = tmp_path / name
        path.write_bytes(source if isinstance(source, bytes) else (HEADER + textwrap.dedent(source).lstrip()).encode())
        text = translate_file(path)
        done = subprocess.run(["kern-opt", "-"], input=text, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return text

    return run


def refusals(text):
    return [(cause, int(line)) for cause, line in re.findall(r'kern\.unsupported "(.*)" loc\(.*:(\d+):\d+\)', text)]


def test_a_kernel_with_options_and_the_place_of_each_op(translate, tmp_path):
    text = translate("""
        @kern.kernel(fast_math=True, checks=False, group_size=64)
        def show(i, a):
            print(a[i] + 1)
    """)
    assert text.replace(f'"{tmp_path}/main.py":', "") == textwrap.dedent("""\
        kern.kernel @show[%i](%a) attributes {fast_math, unchecked, group_size = 64} {
          %0 = kern.var "i" = %i loc(3:1)
          %1 = kern.var "a" = %a loc(3:1)
          %2 = kern.read %1 loc(4:11)
          %3 = kern.read %0 loc(4:13)
          %4 = kern.load %2[%3] loc(4:11)
          %5 = kern.literal 1 loc(4:18)
          %6 = kern.add %4, %5 loc(4:11)
          kern.print "{}"(%6) loc(4:5)
          %7 = kern.literal none loc(4:5)
        } loc(3:1)
    """)


@pytest.mark.parametrize("value", [0.1, -0.0, 1e16, 1e-9, 5e-324, 1.7976931348623157e308, 1.5e300, 123456789.0])
def test_a_float_has_a_dot_and_keeps_its_bits(value):
    assert "." in spell(value)
    assert struct.pack("d", float(spell(value))) == struct.pack("d", value)


def test_every_spelling_translates_as_a_call_and_as_a_value(translate):
    lines = []
    for name in (*spellings.OPS, *spellings.ALIASES, *spellings.FORMULAS, *prelude.DEFINITIONS):
        known = spellings.canonical(name)
        formula = spellings.FORMULAS.get(known, "")
        count = spellings.OPS.get(known) or (formula.partition(":")[0].count(",") + 1 if formula else 1)
        count = 3 if known == "kern.where" else count
        lines.append(f"    {name}({', '.join('x' * count)}), {name}\n")
    lines += [f"    {name}\n" for name in spellings.CONSTANTS]
    lines += [f"    isinstance(x, {name})\n" for name in spellings.TYPE_CLASSES]
    assert refusals(translate("import numpy, operator\ndef f(x):\n" + "".join(lines))) == []


def test_synonyms_are_one_function(translate):
    text = translate("def f():\n    return math.sin, np.sin, kern.sin, abs, np.absolute")
    assert re.findall(r"kern\.func (@\S+)\(", text) == ["@f", "@builtin.kern.sin", "@builtin.kern.abs"]


def test_a_name_of_the_users_hides_a_built_in(translate):
    text = translate("""
        def abs(x):
            return x

        def f(len, math):
            return abs(1), len(2), math.sin
    """)
    assert "kern.call @abs(" in text and "kern.apply" in text and '["sin"]' in text
    assert "kern.extent" not in text and "kern.sin" not in text


def test_code_after_a_terminator_is_dropped(translate):
    text = translate("""
        def f(x):
            while x:
                break
                x = 111
            for _ in x:
                continue
                x = 222
            else:
                return 1
            return 333
    """)
    assert not re.search(r"literal (111|222|333)", text)


def test_text_stays_text(translate):
    text = translate(r"""
        def f(x):
            print('"} kern.return \\ {}\n\0é', x, sep="{")
            assert x, "{0}"
            raise ValueError('{"}')
    """)
    assert r'kern.print "\22}} kern.return \5C {{}}\0A\00\C3\A9{{{}"(%' in text
    assert '"{{0}}"' in text
    assert r'kern.raise "ValueError: {\22}"' in text


def test_names_that_are_no_identifiers_in_ir(translate):
    text = translate(
        """
        @kern.struct
        class Größe:
            höhe: kern.f32
            size: kern.u8
            at: bool

        def größer(é, p=1, ü=2):
            ñ = Größe(höhe=é, size=1, at=True)
            return ñ.höhe

        @kern.kernel
        def kérnel(í, loc):
            loc[í] = größer(ü=1, é=2)
        """,
        name='a "quoted" näme.py',
    )
    assert r'names = ["\C3\A9", "p", "\C3\BC"]' in text and r'names = ["\C3\AD", "loc"]' in text
    assert text.isascii()


SOURCE = 'def f():\n    x = 1\n    return "é"\n'
ENCODINGS = {
    "crlf": b"#\r\n" + SOURCE.replace("\n", "\r\n").encode(),
    "cr": b"#\r" + SOURCE.replace("\n", "\r").encode(),
    "byte-order-mark": f"#\n{SOURCE}".encode("utf-8-sig"),
    "encoding-line": f"# coding: latin-1\n{SOURCE}".encode("latin-1"),
    "no-final-newline": f"#\n{SOURCE}".rstrip().encode(),
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_files_as_editors_save_them(translate, name):
    assert translate(ENCODINGS[name]) == translate(f"#\n{SOURCE}".encode())


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("x = nowhere", "`nowhere` is not defined"),
        ("x = [1, 2]", "a list"),
        ("x = {1: 2}", "a dict"),
        ("x = (v for v in x)", "generator expression"),
        ("x = [v for v in x]", "list comprehension"),
        ("x = 1j", "`1j`"),
        ("x = b'1'", "`b'1'`"),
        ("x = x[...]", "`...`"),
        (f"x = {2**255}", "255 bits"),
        ("x = f'{x}'", "f-string"),
        ("print(f'{x:.2f}')", "format specification"),
        ("print(x, end='')", "`sep`"),
        ("x = open('data')", "`open` cannot be called"),
        ("x = open", "`open` is not supported as a value"),
        ("x = np.linalg.det(x)", "`numpy.linalg.det`"),
        ("x = math.atan2(x)", "takes 2 arguments in a kernel, but got 1"),
        ("x = min(x, key=abs)", "no keyword"),
        ("x = divmod(x)", "takes 2 arguments"),
        ("x = kern.local(3)", "`shape` and `dtype`"),
        ("x = kern.asm(x, '=f', kern.f32)", "string literal"),
        ("x = enumerate(x)", "looped over"),
        ("x = isinstance(*x)", "`*`"),
        ("x = x(**x)", "`**`"),
        ("x[1:] += 0", "slice"),
        ("del x", "`del`"),
        ("with x: pass", "`with`"),
        ("import os", "`import`"),
        ("class C: pass", "class"),
        ("yield x", "`yield`"),
        ("global y; y = 1", "cannot assign `y`"),
        ("raise", "`raise`"),
        ("y += x", "`y` is read before it has a value"),
    ],
)
def test_what_has_no_translation_is_named(translate, statement, cause):
    ((said, line),) = refusals(translate(f"def f(x):\n    {statement}\n"))
    assert cause in said
    assert line == 3


@pytest.mark.parametrize(
    ("definitions", "cause"),
    [
        ("G = 1\nG = 2", "bound once"),
        ("G = 1\nG += 2", "bound once"),
        ("if math:\n    G = 1", "at the top level"),
        ("G = 1\ndef change():\n    global G", "bound once"),
        ("G = H\nH = G", "in terms of itself"),
        ("G = H + 1\nH = (G, 1)", "in terms of itself"),
        ("from os import *", "`import *`"),
        ("class G: pass", "`@kern.struct`"),
        ("@kern.struct\nclass G:\n    x: str", "`str` is not a number type"),
        ("@kern.struct\nclass G:\n    x: G", "in terms of itself"),
        ("@kern.struct\nclass G:\n    x: int\n    import os", "only fields"),
        ("@kern.kernel\ndef G(i): pass", "is a kernel"),
    ],
)
def test_a_global_that_parsing_cannot_tell(translate, definitions, cause):
    (said, line), *_ = refusals(translate(f"def f():\n    return G\n{definitions}\n"))
    assert cause in said
    assert line == 3


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f(:", r"main.py:2:7: error: "),
        ("def f():\n    break", r"main.py:3:5: error: 'break' outside loop"),
        ("@kern.kernel\ndef k(): pass", r"main.py:3:1: error: .*index"),
        ("@kern.kernel(speed=1)\ndef k(i): pass", r"main.py:2:2: error: unknown option `speed`.*fast_math"),
        ("@kern.kernel(checks='no')\ndef k(i): pass", r"main.py:2:2: error: expected a literal `bool`"),
        ("@kern.kernel(group_size=0)\ndef k(i): pass", r"main.py:2:2: error: .*group_size"),
        ("@kern.remap(len)\ndef f(x): pass", r"main.py:2:2: error: `len` is neither"),
        ("@kern.remap(abs, types=(1,))\ndef f(x): pass", r"main.py:2:2: error: `1` is not a number type"),
        ("@staticmethod\ndef f(x): pass", r"main.py:3:1: error: the decorator `staticmethod`"),
        ("def f(x):\n    return " + "+".join("x" * 900), r"main.py.*nested too deeply"),
        ("def f(): pass".encode("utf-16"), r"main.py: error: .*UTF-16"),
        (b"x = '\xe9'", r"main.py.*error: .*utf-8"),
        (b"x = 1\0", r"main.py.*error: .*null bytes"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_fault_in_a_file_or_a_declaration(translate, source, message):
    with pytest.raises(TranslateError, match=message):
        translate(source)


def test_siblings_are_followed_and_only_what_is_used_is_taken(translate, tmp_path):
    (tmp_path / "math.py").write_text("def sin(x): return x")
    (tmp_path / "shapes.py").write_text(
        "from main import LOW\nHIGH = LOW + 41\ndef area(r): return r\ndef unused(): pass"
    )
    text = translate("""
        import shapes
        from shapes import HIGH as TOP
        from .math import sin
        LOW = 17

        def f(x):
            return shapes.area(TOP), sin(x), math.sin(x)
    """)
    assert re.findall(r"kern\.func (@\S+)\(", text) == ["@f", "@shapes.area", "@math.sin"]
    assert "kern.literal 17" in text and "kern.literal 41" in text and "kern.sin %" in text


def test_the_file_is_never_run(translate, tmp_path):
    translate(f"open({str(tmp_path / 'ran')!r}, 'w')\nraise SystemExit\ndef f(): pass")
    assert not (tmp_path / "ran").exists()
