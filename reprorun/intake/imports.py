"""The third-party imports of Python source, found without running it."""

import ast
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from reprorun.intake.modules import STDLIB, distributed_module, package_for
from reprorun.model.report import Import

_STATEMENT = r"(?:^\s*|;\s*)(?:lazy )?((?:from [\w.]+ )?import [\w.*, ]*\(?)"
_STRING_OR_COMMENT = r'''(?s)""".*?"""|\'\'\'.*?\'\'\'|"[^"\n]*"|'[^'\n]*'|#[^\n]*'''


@lru_cache(maxsize=8)
def parse(source: str | bytes) -> ast.Module | None:
    """The syntax tree, or None for source that this Python cannot parse."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def imported_modules(source: str) -> Iterator[tuple[str, bool]]:
    """Each absolute import as a dotted name, and whether the script can do without it."""
    if tree := parse(source):
        yield from _walk(tree, optional=False)
        return
    guarded = False
    for line in re.sub(_STRING_OR_COMMENT, "", source).splitlines():
        if line.rstrip().endswith(":"):
            guarded = bool(re.match(r"\s*(?:try|except|el|if (?!__name__))", line))
        for statement in re.findall(_STATEMENT, line) if "import " in line else ():
            if tree := parse(statement.replace("(", "_").rstrip(", ")):
                yield from _walk(tree, optional=guarded and line[0].isspace())


def third_party_imports(sources: Iterable[str], local: Collection[str] = ()) -> tuple[Import, ...]:
    """What `sources` import, less the standard library and the top-level modules in `local`."""
    found: dict[str, bool] = {}
    for source in sources:
        for dotted, optional in imported_modules(source):
            top = dotted.partition(".")[0]
            if top not in STDLIB and top not in local:
                module = distributed_module(dotted)
                found[module] = optional and found.get(module, True)
    return tuple(Import(module, package_for(module), optional) for module, optional in found.items())


def is_pytest_file(name: str, source: str) -> bool:
    """Whether the file holds tests that nothing but a test runner would call."""
    tests = re.findall(r"(?m)^[ \t]*(?:async )?def (test\w*)\(", source) if "def test" in source else []
    if not tests or re.search(r"(?:pytest|unittest)\.main\(|__name__ *== *.__main__", source):
        return False
    if set(tests) & set(re.findall(r"(?<!def )\b(test\w*)\b(?![.=])", source)):
        return False
    stem = name.rpartition("/")[2].removesuffix(".py")
    named = stem.startswith("test_") or stem.endswith("_test")
    return named or bool(re.search(r"(?m)^(?:(?:async )?def test_|class Test|class \w+\(.*TestCase)", source))


def command_for(name: str, source: str) -> tuple[str, ...]:
    path = f"./{name}" if name.startswith("-") else name
    return ("python", "-m", "pytest", path) if is_pytest_file(name, source) else ("python", path)


def _walk(tree: ast.AST, optional: bool) -> Iterator[tuple[str, bool]]:
    pending = [(tree, optional)]
    while pending:
        node, optional = pending.pop()
        if isinstance(node, ast.Import):
            yield from ((alias.name, optional) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            if node.module and not node.level:
                yield from ((f"{node.module}.{alias.name}".rstrip(".*"), optional) for alias in node.names)
        elif isinstance(node, ast.Expr | ast.Assign):
            if module := _imported_by_call(node.value):
                yield module, optional
        else:
            children = [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
            guarded = optional or _guards(node)
            pending.extend((child, guarded) for child in reversed(children))


def _imported_by_call(call: ast.expr) -> str | None:
    match call:
        case ast.Call(ast.Name(called) | ast.Attribute(attr=called), [ast.Constant(str(module)), *_]):
            if called in ("import_module", "__import__", "importorskip") and module[:1].isalpha():
                return module
    return None


def _guards(node: ast.AST) -> bool:
    """A bare `except` or `except Exception` is how a repro prints its bug, so it guards short bodies only."""
    match node:
        case ast.If(test=ast.Compare(left=ast.Name("__name__"))):
            return False
        case ast.If():
            return True
        case ast.With(items=items):
            return any(_names_import_error(item.context_expr) for item in items)
        case ast.Try(body=body, handlers=handlers) if handlers:
            only_imports = all(isinstance(part, ast.Import | ast.ImportFrom | ast.Assign) for part in body)
            reraises = all(isinstance(handler.body[-1], ast.Raise) for handler in handlers)
            caught = any(handler.type and _names_import_error(handler.type) for handler in handlers)
            return not reraises and (caught or only_imports)
    return False


def _names_import_error(node: ast.AST) -> bool:
    names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    return bool(names & {"ImportError", "ModuleNotFoundError"})
