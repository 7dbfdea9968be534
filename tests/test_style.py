"""What the linter has no rule for."""

import ast
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PREDICATES = {"bool", "isinstance", "issubclass", "hasattr", "callable", "any", "all"}


def is_sequence(node):
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str | bytes)
    return isinstance(node, ast.JoinedStr | ast.List | ast.Tuple)


def is_condition(node):
    match node:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.BoolOp(values=values):
            return any(map(is_condition, values))
        case ast.Call(func=ast.Name(id=name)):
            return name in PREDICATES
    return False


def hidden_ifs(source):
    """Yield the lines that multiply a text or a list by a condition."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.BinOp(left, ast.Mult(), right) if is_sequence(left) and is_condition(right):
                yield node.lineno


def test_a_hidden_if_is_told_from_a_repetition():
    lines = ['f" ({a})" * bool(a)', "[a] * (a > 1)", '"s" * (not a)', '" " * width', "a * (a > 0)"]
    assert sorted(hidden_ifs("\n".join(lines))) == [1, 2, 3]


def test_a_condition_is_written_with_if():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    files = [file for package in packages for file in (ROOT / package).rglob("*.py")]
    assert files
    assert [f"{file}:{line}" for file in files for line in hidden_ifs(file.read_bytes())] == []
