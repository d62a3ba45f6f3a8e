"""Each op of arith and math that reaches the OpenCL C emitter gives what it gives on the CPU, at every width."""

import itertools
import subprocess

import numpy as np
import pytest

BINARY = "addi subi muli andi ori xori minsi minui maxsi maxui divsi divui remsi remui".split()
UNARY = ["absi", "ctpop", "ctlz", "cttz"]
INTEGER_TESTS = "eq ne slt sle sgt sge ult ule ugt uge".split()
FLOAT_TESTS = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split()


def compare_with_cpu(folder, setup, cases, values):
    """`setup` makes %x and %y of the i64 %a and %b. Each case defines %r, and gives its type."""
    body = ""
    for number, (text, type) in enumerate(cases):
        bits = type.replace("f", "i")
        text += f"\n%rbits = arith.bitcast %r : {type} to {bits}"
        text += f"\n%rword = arith.{'bitcast' if bits == 'i64' else 'extui'} %rbits : {bits} to i64"
        text += f"\n%rout = kern.bitcast %rword : i64 to ui64\n%rrow = kern.constant {number} : si64"
        body += (
            text.replace("%r", f"%r{number}_") + f"\nkern.store %r{number}_out, %out[%r{number}_row, %i] : !matrix\n"
        )
    (folder / "k.mlir").write_text(f"""
        !matrix = !kern.view<?x?xui64>
        !vector = !kern.view<?xui64>
        kern.kernel @k[%i: si64](%out: !matrix, %as: !vector, %bs: !vector) {{
          %ua = kern.load %as[%i] : !vector
          %ub = kern.load %bs[%i] : !vector
          %a = kern.bitcast %ua : ui64 to i64
          %b = kern.bitcast %ub : ui64 to i64
          {setup}
          {body}
          kern.return
        }}""")
    pairs = np.array(list(itertools.product(values, repeat=2)), np.uint64)
    np.save(folder / "a.npy", pairs[:, 0])
    np.save(folder / "b.npy", pairs[:, 1])
    for device in "cpu", "opencl":
        arguments = [f"u64[{len(cases)},{len(pairs)}]:{device}.npy", "a.npy", "b.npy"]
        command = ["kern-run", "k.mlir", "--kernel=k", f"--device={device}", f"--extent={len(pairs)}", *arguments]
        subprocess.run(command, cwd=folder, check=True)
    for (text, type), expected, found in zip(
        cases, np.load(folder / "cpu.npy"), np.load(folder / "opencl.npy"), strict=True
    ):
        wrong = found != expected
        if type.startswith("f"):
            size = int(type[1:]) // 8
            is_nan = [np.isnan(bits.astype(f"u{size}").view(f"f{size}")) for bits in (expected, found)]
            wrong &= ~(is_nan[0] & is_nan[1])
        assert not wrong.any(), f"{text} of {pairs[wrong][0]} is {found[wrong][0]}, not {expected[wrong][0]}"


def narrow(width):
    name = "bitcast" if width == 64 else "trunci"
    return f"%x = arith.{name} %a : i64 to i{width}\n%y = arith.{name} %b : i64 to i{width}\n"


@pytest.mark.parametrize("width", [1, 8, 16, 32, 64])
def test_integers(tmp_path, width):
    t = f"i{width}"
    setup = narrow(width) + f"%most = arith.constant {width - 1} : {t}\n%count = arith.andi %y, %most : {t}\n"
    setup += f"%least = arith.constant {-(1 << width - 1)} : {t}\n%ones = arith.constant -1 : {t}"
    cases = [(f"%r = arith.{name} %x, {y} : {t}", t) for name in BINARY for y in ("%y", "%least", "%ones")]
    cases += [(f"%r = math.{name} %x : {t}", t) for name in UNARY]
    cases += [(f"%r = arith.{name} %x, %count : {t}", t) for name in ("shli", "shrsi", "shrui")]
    cases += [(f"%r = arith.cmpi {name}, %x, %y : {t}", "i1") for name in INTEGER_TESTS]
    for results in "%r, %rother", "%rother, %r":
        cases += [(f"{results} = arith.{name}_extended %x, %y : {t}", t) for name in ("mului", "mulsi")]
    cases.append((f"%rsum, %r = arith.addui_extended %x, %y : {t}, i1", "i1"))
    cases += [(f"%r = arith.{name} %x : {t} to {to}", to) for name in ("sitofp", "uitofp") for to in ("f32", "f64")]
    cases += [(f"%r = arith.extsi %x : {t} to i{to}", f"i{to}") for to in (8, 16, 32, 64) if to > width]
    cases += [(f"%r = arith.trunci %x : {t} to i{to}", f"i{to}") for to in (1, 8, 16, 32) if to < width]
    half = 1 << width - 1
    values = {value % (2 * half) for value in (0, 1, 2, 7, half - 1, half, half + 1, -2, -1, 0x9E3779B97F4A7C15)}
    compare_with_cpu(tmp_path, setup, cases, values)


@pytest.mark.parametrize("width", [32, 64])
def test_floats(tmp_path, width):
    t, other = f"f{width}", f"f{96 - width}"
    setup = narrow(width) + f"%p = arith.bitcast %x : i{width} to {t}\n%q = arith.bitcast %y : i{width} to {t}"
    cases = [(f"%r = arith.{name}f %p, %q : {t}", t) for name in ("add", "sub", "mul", "div", "minimum", "maximum")]
    cases += [(f"%r = math.{name} %p : {t}", t) for name in ("absf", "sqrt", "floor", "ceil", "trunc", "roundeven")]
    cases += [(f"%r = arith.cmpf {name}, %p, %q : {t}", "i1") for name in FLOAT_TESTS]
    cases += [(f"%r = arith.negf %p : {t}", t), (f"%r = math.copysign %p, %q : {t}", t)]
    cases.append((f"%r = math.fma %p, %q, %p : {t}", t))
    cases.append((f"%r = arith.{'extf' if width == 32 else 'truncf'} %p : {t} to {other}", other))
    numbers = np.array([0, 0.1, 0.5, 1.5, 2.5, 1e-40, 1e30, np.inf, np.nan], f"f{width // 8}")
    compare_with_cpu(tmp_path, setup, cases, np.concatenate([numbers, -numbers]).view(f"u{width // 8}").tolist())
