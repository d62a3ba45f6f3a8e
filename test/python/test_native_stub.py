"""_native.pyi agrees with the module in names and in numbers of parameters. mypy's stubtest cannot read nanobind."""

import ast
from pathlib import Path

import pytest

import kern
from kern import _native

STUB = ast.parse(Path(kern.__file__).with_name("_native.pyi").read_text(encoding="utf-8"))


def declared(scope):
    """Protocols and aliases exist for the type checker alone."""
    for node in scope.body:
        if isinstance(node, ast.FunctionDef):
            yield node.name, node
        elif isinstance(node, ast.ClassDef) and "Protocol" not in map(ast.unparse, node.bases):
            yield node.name, node
        elif isinstance(node, ast.AnnAssign) and ast.unparse(node.annotation) != "TypeAlias":
            yield node.target.id, node


def parameters(function):
    """How many there are, and how many have defaults."""
    return len(function.args.posonlyargs + function.args.args), len(function.args.defaults)


SCOPES = {"module": STUB} | {name: node for name, node in declared(STUB) if isinstance(node, ast.ClassDef)}


@pytest.mark.parametrize("scope", SCOPES)
def test_the_stub_says_what_the_module_has(scope):
    stub, real = dict(declared(SCOPES[scope])), vars(_native if scope == "module" else getattr(_native, scope))
    assert set(stub) <= set(real)
    assert {name for name in real if not name.startswith("__")} <= set(stub)
    for name, node in stub.items():
        is_property = "property" in map(ast.unparse, getattr(node, "decorator_list", ()))
        assert isinstance(real[name], property) == is_property, name
        for signature, _, defaults in getattr(real[name], "__nb_signature__", ()):
            names = signature.partition("(")[2].rpartition(")")[0]
            depth, count = 0, bool(names)
            for letter in names.replace(", /", ""):
                depth += (letter in "[<") - (letter in "]>")
                count += letter == "," and depth == 0
            starred = bool(node.args.vararg) + bool(node.args.kwarg)
            assert (count - starred, len(defaults or ())) == parameters(node), signature
