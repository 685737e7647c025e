"""`>>>` and IPython sessions as scripts that print what the reporter saw."""

import ast
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

from reprorun.intake.imports import parse
from reprorun.intake.scripts.code import is_magic
from reprorun.intake.symptoms import last_line_of_traceback

FIRST_PROMPT = re.compile(r"\s*(>>>>?|In ?\[[\d ]*\]:)(?: |$|(?=[A-Za-z]))")
_NEXT_PROMPT = re.compile(r"\s*(?:\.{3,4}:?|\u2026)(?: |$)")
_HELPERS = {
    "displayhook(": "from sys import displayhook  # prints a value as the prompt does",
    "print_exc(": "from traceback import print_exc",
    "environ[": "from os import environ",
    "run_await(": "from asyncio import new_event_loop\n\nrun_await = new_event_loop().run_until_complete",
}


@dataclass
class Input:
    """What was typed at one prompt, or into one cell."""

    lines: list[str]
    ipython: bool = False
    raised: str | None = None
    indexes: list[int] = field(default_factory=list)


def read_inputs(lines: Sequence[str], start: int, end: int) -> list[Input]:
    inputs: list[Input] = []
    typing = False
    for index in range(start, end):
        line = lines[index]
        if prompt := FIRST_PROMPT.match(line):
            text = line[prompt.end() :]
            # Some consoles repeat >>> on every line of a block.
            if not (
                typing
                and text.strip()
                and (text[0] in " \t)]}" or re.match(r"(?:else|elif|except|finally)\b", text))
                and _is_open(inputs[-1], text)
            ):
                inputs.append(Input([], ipython=prompt[1][0] == "I"))
        elif typing and (prompt := _NEXT_PROMPT.match(line)):
            text = line[prompt.end() :]
        elif (
            typing
            and line[:1] in (" ", "\t", ")", "]", "}")
            and "File " not in line
            and _is_open(inputs[-1], line)
        ):
            text = line
        else:
            typing = False
            if inputs and (
                name := "Exception" if "Traceback (most" in line else last_line_of_traceback(line)
            ):
                is_warning = name.endswith("Warning") or (
                    inputs[-1].raised is None and "Warning: " in lines[index - 1]
                )
                inputs[-1].raised = inputs[-1].raised if is_warning else name
            continue
        typing = True
        inputs[-1].lines.append(text)
        inputs[-1].indexes.append(index)
    return inputs


def as_script(inputs: Sequence[Input]) -> str:
    """Only the last failure ends the script: the reporter went on after the others."""
    steps = [(source, item.raised) for item in inputs if (source := _source(item))]
    steps = [
        step
        for place, step in enumerate(steps)
        if place == len(steps) - 1 or step[1] not in ("SyntaxError", "IndentationError", "KeyboardInterrupt")
    ]
    failures = [place for place, (_, raised) in enumerate(steps) if raised and raised != "NameError"]
    last = len(steps) - 1
    deferred = failures[-1] if failures and not steps[last][1] else None
    parts = []
    for place, (source, raised) in enumerate(steps):
        if place == deferred:
            source = "failure = None\n" + _guarded(source, "except Exception as error:\n    failure = error")
        elif raised and place < last:
            source = _guarded(source, "except Exception:\n    print_exc()")
        parts.append(f"\n{source}\n" if "\n" in source else source)
    if deferred is not None:
        parts.append("\nif failure is not None:\n    raise failure")
    return _with_helpers(parts)


def without_magics(source: str) -> str:
    lines = source.split("\n")
    if parse(source) or not any(map(is_magic, lines)):
        return source
    if re.match(r"%%(?!time|capture|prun)", source):
        return "\n".join(f"# {line}" for line in lines)
    return "\n".join(_plain(line) if is_magic(line) else line for line in lines)


def as_plain_python(source: str) -> str:
    """Code pasted without prompts, less a notebook's magics and output that was marked with `>>>`."""
    if ">>> " in source and not parse(source):
        source = re.sub(r"(?m)^>>> ", "# ", source)
    plain = without_magics(source)
    return source if plain == source else _with_helpers([plain])


def _with_helpers(parts: list[str]) -> str:
    futures = [part for part in parts if part.startswith("from __future__")]
    body = "\n".join(part for part in parts if part not in futures).strip("\n")
    helpers = [line for call, line in _HELPERS.items() if re.search(rf"(?<![\w.]){re.escape(call)}", body)]
    if re.search(r"(?<![\w.])display\(", body) and not re.search(r"(?:import|def) .*\bdisplay\b", body):
        helpers.append("from sys import displayhook as display")
    return "\n\n".join(filter(None, ["\n".join([*futures, *helpers]), body])) + "\n"


def _is_open(item: Input, line: str) -> bool:
    """Whether the input goes on in `line`, though that has no continuation prompt."""
    if len(item.lines) > 200 or not line.strip():
        return False
    source = "\n".join(item.lines)
    in_block = item.lines[0].rstrip().endswith(":") or item.lines[0].startswith("@")
    return (parse(source) is None and not is_magic(source)) or (
        in_block and parse(f"{source}\n{line}\n" + " " * 40 + "pass" * line.endswith(":")) is not None
    )


def _plain(line: str) -> str:
    indent, text = line[: len(line) - len(line.lstrip())], line.strip()
    if timed := re.fullmatch(r"%(?:time|timeit|prun|memit)(?: -\w ?\d*)* (.+)", text):
        return indent + timed[1]
    if variable := re.fullmatch(r"%env (\w+)[= ](.*)", text):
        return f"{indent}environ[{variable[1]!r}] = {variable[2]!r}"
    return f"{indent}pass  # {text}" if indent else f"# {text}"


def _source(item: Input) -> str:
    source = textwrap.dedent("\n".join(item.lines)).rstrip().lstrip("\n")
    if re.fullmatch(r"(?:exit|quit)(?:\(\))?|help\(.*\)", source):
        return ""
    source = without_magics(source)
    tree = parse(source)
    if tree is None:
        # Perhaps its syntax is newer than this Python's.
        is_expression = re.fullmatch(r"(?!print\()[\w.]*[(\[\"'][^#\n]*", source) and " = " not in source
        return f"displayhook({source})" if is_expression and item.raised != "SyntaxError" else source
    if item.ipython:
        shown = (
            [] if source.endswith(";") else [node for node in tree.body[-1:] if isinstance(node, ast.Expr)]
        )
    else:
        shown = [node for node in _top_level(tree) if isinstance(node, ast.Expr)]
    edits = [edit for node in shown if not _prints_nothing(node.value) for edit in _wrap(node, "displayhook")]
    for node in _top_level(tree):
        if isinstance(node, ast.Await):
            edits += _wrap(node, "run_await", skip=len("await "))
    return _edited(source, edits)


def _top_level(tree: ast.AST) -> list[ast.AST]:
    nodes = [tree]
    for node in nodes:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda):
            nodes += ast.iter_child_nodes(node)
    return nodes


def _prints_nothing(value: ast.expr) -> bool:
    return (
        isinstance(value, ast.Call)
        and isinstance(value.func, ast.Name)
        and value.func.id in ("print", "display")
    )


Edit = tuple[int, int, int, str]  # line, column in bytes, bytes removed, text put there


def _wrap(node: ast.expr | ast.Expr, function: str, skip: int = 0) -> list[Edit]:
    extra = isinstance(node, ast.Expr) and isinstance(node.value, ast.Tuple)
    return [
        (node.lineno, node.col_offset, skip, f"{function}(" + "(" * extra),
        (node.end_lineno or 0, node.end_col_offset or 0, 0, ")" + ")" * extra),
    ]


def _edited(source: str, edits: list[Edit]) -> str:
    lines = [bytearray(line.encode()) for line in source.split("\n")]
    for line, column, removed, text in sorted(edits, reverse=True):
        lines[line - 1][column : column + removed] = text.encode()
    return b"\n".join(lines).decode(errors="replace")


def _guarded(source: str, handler: str) -> str:
    if '"""' in source or "'''" in source or "import *" in source or parse(source) is None:
        return f"try:\n    exec({source!r})\n{handler}"  # indenting would change its strings
    return f"try:\n{textwrap.indent(source, '    ')}\n{handler}"
