"""Functions of `math` and NumPy that take more than one expression, as source in the kernel language."""

# A name that is also an op or a formula is defined here for other numbers of arguments.
DEFINITIONS = {
    "math.gcd": """
def gcd(*numbers):
    a = 0
    for b in numbers:
        if not isinstance(b, kern.Integer | bool):
            raise TypeError("gcd takes integers")
        while b:
            a, b = b, a % b
    return abs(a)
""",
    "math.lcm": """
def lcm(*numbers):
    a = 1
    for b in numbers:
        a = abs(a // math.gcd(a, b) * b)
    return a
""",
    "math.isqrt": """
def isqrt(n):
    assert n >= 0, "isqrt of a negative number"
    rest, root, bit = kern.u64(n >> 0), kern.u64(0), kern.u64(1 << 62)
    while bit:
        if rest >= root + bit:
            rest, root = rest - root - bit, root + 2 * bit
        root, bit = root >> 1, bit >> 2
    return int(root)
""",
    "math.factorial": """
def factorial(n):
    return math.perm(n, n)
""",
    "math.perm": """
def perm(n, k=None):
    count = n if k is None else k
    assert n >= 0 and count >= 0, "a negative number has no factorial"
    return math.prod(range(int(n) - int(count) + 1, int(n) + 1)) if count <= n else 0
""",
    "math.comb": """
def comb(n, k):
    assert n >= 0 and k >= 0, "comb of a negative number"
    result = int(k <= n)
    for j in range(1, min(int(k), int(n) - int(k)) + 1):
        common = math.gcd(result, j)  # Dividing first, so that only a result that is too large can overflow.
        result = result // common * ((int(n) - j + 1) // (j // common))
    return result
""",
    "math.sumprod": """
def sumprod(p, q):
    assert len(p) == len(q), "sumprod needs sequences of one length"
    return sum(x * y for x, y in zip(p, q))
""",
    "math.hypot": """
def hypot(*coordinates):
    length = 0.0
    for x in coordinates:
        length = kern.hypot(length, x)
    return length
""",
    "math.dist": """
def dist(p, q):
    assert len(p) == len(q), "dist needs points of one dimension"
    length = 0.0
    for x, y in zip(p, q):
        length = kern.hypot(length, x - y if isinstance(x - y, kern.Float) else float(x) - float(y))
    return length
""",
    "math.isclose": """
def isclose(a, b, *, rel_tol=1e-9, abs_tol=0.0):
    near = max(a, b) - min(a, b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol)
    return a == b or (kern.isfinite(a) and kern.isfinite(b) and near)
""",
    "numpy.isclose": """
def isclose(a, b, rtol=1e-5, atol=1e-8, equal_nan=False):
    near = kern.isfinite(b) and max(a, b) - min(a, b) <= atol + rtol * abs(b)
    return a == b or near or (equal_nan and a != a and b != b)
""",
    "numpy.logaddexp": """
def logaddexp(x, y):
    high, low = max(x, y), min(x, y)
    return high + (0.6931471805599453 if x == y else kern.log1p(kern.exp(low - high)))
""",
    "numpy.logaddexp2": """
def logaddexp2(x, y):
    high, low = max(x, y), min(x, y)
    return high + (1 if x == y else 1.4426950408889634 * kern.log1p(kern.exp2(low - high)))
""",
    "numpy.sum": """
def sum(x):
    if isinstance(x, kern.Number | bool):
        return x
    total = x.dtype(0) if isinstance(x, kern.View) and issubclass(x.dtype, kern.Float) else 0
    for part in x:
        total += numpy.sum(part)
    return total
""",
    "numpy.dot": """
def dot(x, y):
    assert len(x) == len(y), "dot needs vectors of one length"
    return sum(a * b for a, b in zip(x, y))
""",
    **{
        f"numpy.{name}": f"""
def {name}_of(x):
    return x if isinstance(x, kern.Number | bool) else {name}(numpy.{name}(part) for part in x)
"""
        for name in ("min", "max", "any", "all")
    },
    "kern._fill": """
def fill(view, value):
    if isinstance(value, kern.View):
        raise TypeError("a view cannot be assigned to a view, since the two may overlap; use a loop")
    if view.ndim == 0:
        view[()] = value
    else:
        for j in range(len(view)):
            if view.ndim == 1:
                view[j] = value
            else:
                kern._fill(view[j], value)
""",
    "kern._copy": """
def copy(x):
    if isinstance(x, kern.View):
        raise TypeError("a kernel cannot copy a view; use `kern.local` and a loop")
    return x
""",
    "round": """
def round(x, ndigits):
    if not isinstance(x, kern.Float):
        assert ndigits >= 0, "an integer cannot be rounded to tens in a kernel"
        return x
    scale = 1.0
    for _ in kern.unroll(range(abs(ndigits))):
        scale *= 10
    return kern.rint(x * scale) / scale if ndigits >= 0 else kern.rint(x / scale) * scale
""",
    "numpy.round": """
def around(x, decimals):
    return round(x, ndigits=decimals)
""",
}

# The function that each method of views, numbers and structs stands for. An object's own method comes first.
METHODS = {
    **{name: f"numpy.{name}" for name in ("sum", "dot", "min", "max", "any", "all", "ravel", "transpose")},
    **{name: f"kern._{name}" for name in ("fill", "copy", "astype", "item", "reshape", "view")},
}
