"""Where Python code starts and ends among other lines, and which names it needs."""

import ast
import builtins
import re
import textwrap
from collections.abc import Iterator, Sequence

from reprorun.intake.imports import parse
from reprorun.intake.page import command_of
from reprorun.intake.symptoms import last_line_of_traceback

_KEYWORD = re.compile(
    r"(?:lazy )?import [\w.]+(?: as \w+)?(?:, *[\w.]+(?: as \w+)?)*\s*(?:$|[#;])"
    r"|(?:lazy )?from [\w.]+ import [\w(*]"
    r"|(?:async )?def \w+ ?[(\[]|class \w+ ?[(:\[]|@[\w.]+(?:\(|\s*$)|type \w+(?:\[.*\])? = |(?:try|else"
    r"|finally):"
    r"|(?:async )?(?:for|while|if|elif|with|except|match)\b[^#]*[:(\[,\\]\s*(?:#.*)?$"
)
_CALL_OR_ASSIGNMENT = re.compile(
    r"(?:await )?[A-Za-z_][\w.]*+(?:\(|(?:\[[^\]]*\])*+(?:, ?[\w.*]+)*+(?:: [\w.\[\], |]+?)? ?(?:[-+*/"
    r"|@]?=(?!=)))"
)
_TOKEN = re.compile(r'''#.*|"""|\'\'\'|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[()\[\]{}]''')
_OUTPUT = re.compile(
    r"Traceback \(most|-{20,}$|={5,} |\S+:\d+: \w*Warning|Fatal Python|Segmentation fault|zsh: |Aborted"
    r"|File \""
    r"|(?:Output|Result|Error|Prints|Gives|Actual|Expected)(?: \w+)?:\s*$"
)
_GIVEN = frozenset(dir(builtins)) | {"__file__", "display", "exit", "quit", "get_ipython"}
# Printed values that read like calls.
_PRINTED = (
    "array",
    "tensor",
    "Array",
    "Index",
    "Timestamp",
    "Decimal",
    "dtype",
    "masked_array",
    "DatetimeIndex",
)
_LONGEST_STATEMENT = 3000


def is_magic(line: str) -> bool:
    return bool(re.match(r"\s*(?:%%?[a-z]|![\w./])|[\w.]+\?\??$|(?:pip|conda) install ", line))


def is_output(line: str) -> bool:
    return bool(
        _OUTPUT.match(line)
        or (":" in line and last_line_of_traceback(line))
        or (not is_magic(line) and command_of(line) is not None and not _CALL_OR_ASSIGNMENT.match(line))
    )


def code_extent(lines: Sequence[str], start: int, end: int, *, fenced: bool) -> int:
    """Where the code that starts at `start` ends. In a fence, lines that look wrong stay unless they come last."""
    margin = _indent(lines[start])
    last = start
    words: set[str] = set()
    for first, stop in _statements(lines, start, end):
        line = lines[first].strip()
        indented = _indent(lines[first]) > margin
        if line.startswith("#") and (fenced or not line.startswith("##")):
            last = stop if fenced and words and last == first else last
            continue
        if (not indented or line.startswith('File "')) and is_output(line):
            break
        if (indented and first == _next_text(lines, last, first)) or _is_statement(
            "\n".join([line, *lines[first + 1 : stop]]), words
        ):
            last = stop
            words.update(re.findall(r"[A-Za-z_]\w*", " ".join(lines[first:stop])))
        elif not fenced:
            break
    return last


def dedent(lines: Sequence[str]) -> str:
    margin = next((line[: _indent(line)] for line in lines if line.strip()), "")
    text = "\n".join(line.removeprefix(margin) for line in lines) if margin else "\n".join(lines)
    return (text if parse(text) or not margin else textwrap.dedent("\n".join(lines))).strip("\n") + "\n"


def is_program(source: str) -> bool:
    """Whether the text does something. Pins, settings and printed values often parse as Python too."""
    tree = parse(source)
    if tree is None:
        return any(
            (
                _KEYWORD.match(line)
                and line.startswith(("import", "from", "def", "class", "async", "type", "lazy"))
            )
            or line.startswith("print")
            for line in source.splitlines()
        )
    return any(map(_acts, tree.body))


def _acts(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.List() | ast.Dict() | ast.Tuple()) | ast.AnnAssign(value=None):
            return False
        case ast.Expr(ast.Call(ast.Name(name) as function, arguments)):
            is_remark = arguments and arguments[0].col_offset == (function.end_col_offset or 0) + 2
            return name not in _PRINTED and not is_remark  # "six (1.0)" is a row of an old pip list
        case ast.Expr() | ast.Assign() | ast.AnnAssign():
            return any(isinstance(part, ast.Call) for part in ast.walk(statement))
    return True


def names_of(source: str) -> tuple[set[str], set[str]]:
    """The names that the code binds, and those that it uses and never binds."""
    bound: set[str] = set()
    used: set[str] = set()
    for node in ast.walk(parse(source) or ast.Module([], [])):
        match node:
            case ast.Name(name, context):
                (used if isinstance(context, ast.Load) else bound).add(name)
            case ast.alias(name, alias):
                bound.add(alias or name.partition(".")[0])
            case ast.arg(name):
                bound.add(name)
            case _ if isinstance(label := getattr(node, "name", None), str):
                bound.add(label)
    return bound, set() if "*" in bound else used - bound - _GIVEN


def _statements(lines: Sequence[str], start: int, end: int) -> Iterator[tuple[int, int]]:
    """Logical lines. The tokenize module would stop at the first line of prose."""
    index = start
    while index < end:
        first, depth, quote = index, 0, ""
        while index < min(end, first + _LONGEST_STATEMENT):
            line = lines[index]
            if index > first and not quote and line.startswith(("Traceback (", "$ ")):
                break
            depth, quote = _scan(line, depth, quote)
            index += 1
            if depth <= 0 and not quote and not line.endswith("\\"):
                break
        if lines[first].strip():
            yield first, index


def _scan(line: str, depth: int, quote: str) -> tuple[int, str]:
    position = 0
    while True:
        if quote:
            position = line.find(quote, position)
            if position < 0:
                return depth, quote
            position, quote = position + 3, ""
        token = _TOKEN.search(line, position, 5000) if len(line) < 5000 else None
        if token is None:
            return depth, quote
        position = token.end()
        quote = token[0] if token[0] in ('"""', "'''") else ""
        depth += (token[0] in "([{") - (token[0] in ")]}")


def _is_statement(text: str, words: set[str]) -> bool:
    line = text.partition("\n")[0][:500]
    if _KEYWORD.match(line) or is_magic(line):
        return True
    tree = parse(text)
    if tree is None or not tree.body:
        return bool(_CALL_OR_ASSIGNMENT.match(line) or re.match(r"print [\"'\w]", line)) and not re.search(
            r"[a-z]+ [a-z]+ [a-z]+ [a-z]+", re.sub(r"\".*\"|'.*'|#.*", "", line)
        )
    match tree.body[0]:
        case ast.Expr(ast.Constant(str())):
            return line.startswith(('"""', "'''"))
        case ast.Expr(value) if _works_on_a_literal(value, line):
            return True
        case ast.Expr(ast.Call(ast.Name(name))):
            return (name in words or name not in _PRINTED) and not line.startswith(f"{name} ")
        case ast.Expr(value):
            root = re.match(r"(?:await |[(\[~-])*([A-Za-z_][\w.]*)(\()?", line)
            return bool(
                root
                and (
                    root[1].partition(".")[0] in words
                    or root[2]
                    or ("for " in line and not isinstance(value, ast.Name))
                )
            ) and "==" not in line.replace(" == ", "")
        case ast.AnnAssign(value=None):
            return False
    return True


def _works_on_a_literal(value: ast.expr, line: str) -> bool:
    """Printed output is a value. `{}["key"]` and `1 + "a"` are not, though `2024-12-10` and `3/10` are."""
    literal = ast.Constant | ast.JoinedStr | ast.List | ast.Tuple | ast.Dict | ast.Set
    match value:
        case ast.BinOp(left):
            spaced = bool(re.search(r" (?:[-+*/%@|&^]|\*\*|//|<<|>>) |^1//?0$", line))
            return spaced and (isinstance(left, literal) or _works_on_a_literal(left, line))
        case ast.Subscript(inner) | ast.Call(ast.Attribute(inner)):
            return isinstance(inner, literal) or _works_on_a_literal(inner, line)
    return False


def _next_text(lines: Sequence[str], start: int, end: int) -> int:
    return next((index for index in range(start, end) if lines[index].strip()[:1] not in ("", "#")), end)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
