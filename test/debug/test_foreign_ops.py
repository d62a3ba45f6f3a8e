"""The interpreter's own reading of arith, math and scf, against the CPU's."""

import itertools
import subprocess

import numpy as np
import pytest

INTEGER_OPS = """addi subi muli andi ori xori minsi minui maxsi maxui divsi divui remsi remui floordivsi ceildivsi
    ceildivui""".split()
FLOAT_OPS = "addf subf mulf divf remf minimumf maximumf".split()
FLOAT_TESTS = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split()


def compare_devices(folder, values, element, operands, rows):
    """Each row computes %r, an i64, from the %x and %y that `operands` makes of %a and %b, for every pair of values."""
    view, out = f"!kern.view<?x{element}>", "!kern.view<?x?xsi64>"
    lines = [f"kern.kernel @k[%i: si64](%out: {out}, %as: {view}, %bs: {view}) {{", "%true = arith.constant true"]
    lines += [f"%a = kern.load %as[%i] : {view}", f"%b = kern.load %bs[%i] : {view}", operands]
    for number, row in enumerate(rows):
        lines += ["scf.if %true {", row, f"%n = kern.constant {number} : si64", "%s = kern.bitcast %r : i64 to si64"]
        lines += [f"kern.store %s, %out[%n, %i] : {out}", "}"]
    (folder / "k.mlir").write_text("\n".join([*lines, "kern.return", "}"]))
    pairs = np.array(list(itertools.product(values, values)), values.dtype)
    np.save(folder / "a.npy", pairs[:, 0].copy())
    np.save(folder / "b.npy", pairs[:, 1].copy())
    for device in ("cpu", "debug"):
        result = f"i64[{len(rows)},{len(pairs)}]:{device}.npy"
        command = ["kern-run", "k.mlir", "--kernel=k", f"--device={device}", f"--extent={len(pairs)}"]
        subprocess.run([*command, result, "a.npy", "b.npy"], cwd=folder, check=True)
    for row, want, got in zip(rows, np.load(folder / "cpu.npy"), np.load(folder / "debug.npy"), strict=True):
        assert got.tolist() == want.tolist(), row


@pytest.mark.parametrize("bits", [8, 32, 64])
def test_integers(tmp_path, bits):
    t = f"i{bits}"
    widen = "%r = arith.bitcast %v : i64 to i64" if bits == 64 else f"%r = arith.extsi %v : {t} to i64"
    counted = f"%m = arith.constant {bits - 1} : {t}\n%c = arith.andi %y, %m : {t}\n"
    values = [f"%v = arith.{op} %x, %y : {t}" for op in INTEGER_OPS]
    values += [f"{counted}%v = arith.{op} %x, %c : {t}" for op in ("shli", "shrsi", "shrui")]
    values += [f"%v = math.{op} %x : {t}" for op in ("absi", "ctlz", "cttz", "ctpop")]
    values += [f"%low, %v = arith.{op}_extended %x, %y : {t}" for op in ("mulsi", "mului")]
    values += [
        f"""%step = arith.constant 37 : {t}
        %zero = arith.constant 0 : {t}
        %top = arith.constant 80 : {t}
        %from = arith.remsi %x, %top : {t}
        %v, %w = scf.for %k = %from to %top step %step iter_args(%p = %zero, %q = %y) -> ({t}, {t}) : {t} {{
          %sum = arith.addi %p, %k : {t}
          scf.yield %q, %sum : {t}, {t}
        }}"""
    ]
    truths = [f"%v = arith.cmpi {p}, %x, %y : {t}" for p in "eq ne slt sle sgt sge ult ule ugt uge".split()]
    truths += [f"%sum, %v = arith.addui_extended %x, %y : {t}, i1", f"%v = arith.trunci %x : {t} to i1"]
    rows = [f"{row}\n{widen}" for row in values] + [f"{row}\n%r = arith.extsi %v : i1 to i64" for row in truths]
    for sign, cast in (("si", "index_cast"), ("ui", "index_castui")):
        rows += [f"%v = arith.{cast} %x : {t} to index\n%r = arith.index_cast %v : index to i64"]
        rows += [f"%v = arith.{sign}tofp %x : {t} to f64\n%r = arith.bitcast %v : f64 to i64"]
    top = 2 ** (bits - 1)
    numbers = np.array([0, 1, 2, 7, -1, -2, -7, 100, top - 1, -top], f"int{bits}")
    operands = f"%x = kern.bitcast %a : s{t} to {t}\n%y = kern.bitcast %b : s{t} to {t}"
    compare_devices(tmp_path, numbers, f"s{t}", operands, rows)


@pytest.mark.parametrize("t", ["f16", "f32"])
def test_floats(tmp_path, t):
    values = [f"%v = arith.{op} %a, %b : {t}" for op in FLOAT_OPS]
    values += [f"%v = math.{op} %a : {t}" for op in ("absf", "sqrt", "floor", "ceil", "trunc", "roundeven")]
    values += [f"%v = arith.negf %a : {t}", f"%v = math.copysign %a, %b : {t}", f"%v = math.fma %a, %b, %a : {t}"]
    # The bits of a NaN are not specified, nor which zero these two choose.
    values += [f"%m = arith.{op} %a, %b : {t}\n%v = arith.addf %m, %zero : {t}" for op in ("minnumf", "maxnumf")]
    bits = f"""%nan = math.isnan %v : {t}
        %number = arith.select %nan, %odd, %v : {t}
        %wide = arith.extf %number : {t} to f64
        %r = arith.bitcast %wide : f64 to i64"""
    rows = [f"{row}\n{bits}" for row in values]
    rows += [f"%v = arith.cmpf {p}, %a, %b : {t}\n%r = arith.extui %v : i1 to i64" for p in FLOAT_TESTS]
    tame = f"%ok = math.isfinite %a : {t}\n%v = arith.select %ok, %a, %odd : {t}\n"
    rows += [f"{tame}%r = arith.fptosi %v : {t} to i64"]
    rows += [f"{tame}%u = math.absf %v : {t}\n%r = arith.fptoui %u : {t} to i64"]
    numbers = np.array([0.0, -0.0, 1, -1.5, 2.5, 0.1, 1000, np.inf, -np.inf, np.nan], f"float{t[1:]}")
    compare_devices(tmp_path, numbers, t, f"%zero = arith.constant 0.0 : {t}\n%odd = arith.constant 77.0 : {t}", rows)
