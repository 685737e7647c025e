"""The command that repeats a run, fit to be posted: no private path, credential or secret is in it."""

import os
from collections.abc import Sequence
from pathlib import Path

from reprorun.api.arguments import StrPath, many
from reprorun.index.settings import without_credentials
from reprorun.model.cell import Options
from reprorun.model.report import Entry
from reprorun.model.task import Task
from reprorun.runner import Axes
from reprorun.runner.axes import shown_value

_FLAGS = ("network", "exact", "only_needed", "allow_urls", "backtrace", "gpus")


def public_path(path: StrPath) -> str:
    """Relative when it lies under the current folder, else its name alone."""
    text = os.fspath(path)
    if text == "-" or "://" in text:
        return without_credentials(text)
    absolute = Path(os.path.abspath(text))
    return str(absolute.relative_to(Path.cwd())) if absolute.is_relative_to(Path.cwd()) else absolute.name


def requirement_text(entry: Entry) -> str:
    name = entry.name + (f"[{','.join(entry.extras)}]" if entry.extras else "")
    if entry.origin == "index":
        return name + (f"=={entry.version}" if entry.version else entry.specifier)
    if (entry.url or "").startswith("git+file://"):
        path, at, ref = (entry.url or "").partition("@")
        return f"{name} @ git+file:///PATH/TO/{path.rstrip('/').rpartition('/')[2]}{at}{ref}"
    place = public_path(entry.url or "")
    if "://" in place:
        return f"{name} @ {place}"
    return ("." if place == "." else f"./{place}") + name.removeprefix(entry.name)


def option_words(options: Options) -> list[str]:
    """Without the script's own arguments, which come last on a command line."""
    default = Options()
    words = [f"--{flag.replace('_', '-')}" for flag in _FLAGS if getattr(options, flag)]
    values = [("--apt", package) for package in options.apt]
    values += [
        ("--timeout", f"{options.timeout:g}" if options.timeout != default.timeout else ""),
        ("--memory", f"{options.memory >> 20}m" if options.memory else ""),
        ("--repeat", str(options.repeat) if options.repeat != default.repeat else ""),
        ("--expect", options.expect or ""),
        ("--check", options.check or ""),
    ]
    return words + [word for pair in values if pair[1] for word in pair]


def rerun_command(
    source: StrPath,
    tasks: Sequence[Task],
    axes: Axes,
    freezes: StrPath | Sequence[StrPath],
    files: StrPath | Sequence[StrPath],
    script: str | None,
) -> tuple[str, ...]:
    pythons = ",".join(dict.fromkeys(task.cell.python for task in tasks))
    pairs = [
        *([("--py", pythons)] if axes.python or "," not in pythons else []),
        *(("--freeze", public_path(path)) for path in many(freezes)),
        *(
            ("--env", name if value is None else f"{name}={shown_value(name, value)}")
            for name, value in axes.env
        ),
        *(("--with", requirement_text(entry)) for entry in axes.given),
        *(("--without", name) for name in axes.without),
        *(("--latest", name) for name in axes.latest),
        *([("--as-of", ",".join(map(str, axes.as_of)))] if axes.as_of else []),
        *(("--file", public_path(path)) for path in many(files)),
        *([("--script", script)] if script else []),
    ]
    options = tasks[0].options
    words = [word for pair in pairs for word in pair] + option_words(options)
    return "reprorun", "matrix", *words, public_path(source), *(("--", *options.args) if options.args else ())
