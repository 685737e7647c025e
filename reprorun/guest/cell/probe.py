"""Loaded by a .pth file into each Python process of a cell, to note what the output would not tell.

The script still runs as the true __main__, with no frame of ours on its stack. Only built-in modules are imported
here. The notes are written where the script can write too, so the runner treats them as the script's word.

PYTEST_DONT_REWRITE: pytest would warn that it cannot rewrite a plugin that is already imported.
"""

import atexit
import faulthandler
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# As in reprorun.guest.layout, which this Python cannot import.
_STORE = "/opt/reprorun/"
_RUN = "/run/reprorun/"
_STACK_DUMP_SIGNAL = 61

_MAX_CHAIN = 10
_MAX_MESSAGE = 4000
_MAX_FIGURES = 20

# The script may patch os by the time that we need it.
_open, _write, _close, _getpid = os.open, os.write, os.close, os.getpid
_PID = _getpid()
_test_modules: "list[object]" = []


def _note(kind: str, value: object) -> None:
    try:
        fd = _open(_RUN + "notes", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            _write(fd, (ascii((kind, value)) + "\n").encode())
        finally:
            _close(fd)
    except OSError:
        pass


def _describe(error: BaseException) -> "dict[str, object]":
    frames = []
    entry = error.__traceback__
    while entry is not None:
        frames.append(
            (entry.tb_frame.f_code.co_filename, entry.tb_frame.f_code.co_name, entry.tb_lineno or 0)
        )
        entry = entry.tb_next
    try:
        message = str(error)
    except Exception:
        message = ""
    if isinstance(error, SyntaxError):
        message = str(error.msg)
        frames.append((str(error.filename), "<module>", error.lineno or 0))
    kind = type(error).__name__
    output = (
        (vars(error).get("stderr") or vars(error).get("output") or "") if kind == "CalledProcessError" else ""
    )
    output = output.decode(errors="replace") if isinstance(output, bytes) else str(output)
    return {
        "type": kind,
        "message": _valid(message[:_MAX_MESSAGE]),
        "frames": frames[-200:],
        "output": _valid(output[-500:]),
    }


def _valid(text: str) -> str:
    """A lone surrogate, as in an undecodable file name, could not be stored or shown."""
    return text.encode(errors="backslashreplace").decode()


def _note_exception(error: "BaseException | None") -> None:
    chain = []  # type: list[dict[str, object]]
    while error is not None and len(chain) < _MAX_CHAIN:
        chain.append(_describe(error))
        members = error.exceptions if type(error).__name__.endswith("ExceptionGroup") else ()  # type: ignore[attr-defined]
        error = members[0] if members else error.__cause__ or error.__context__
    _note("exception" if _is_the_script() else "child", chain)


def pytest_exception_interact(call: "Any") -> None:
    """pytest catches the exception, so it is given this module as a plugin."""
    error = call.excinfo.value
    _note_exception(error.__cause__ if type(error).__name__ == "CollectError" and error.__cause__ else error)


def pytest_collection_modifyitems(items: "Any") -> None:
    _test_modules.extend(filter(None, (getattr(item, "module", None) for item in items[:1])))


def _check(expression: str) -> None:
    try:
        _note(
            "check",
            "true" if eval(expression, vars((_test_modules or [sys.modules["__main__"]])[0])) else "false",
        )
    except BaseException as error:
        _note("check", f"{type(error).__name__}: {error}"[:_MAX_MESSAGE])


def _save_figures(pyplot: "Any") -> None:
    for number in pyplot.get_fignums()[:_MAX_FIGURES]:
        try:
            pyplot.figure(number).savefig(f"/work/figure-{number}.png")
        except Exception as error:
            _note("remark", f"Figure {number} could not be saved: {error}"[:_MAX_MESSAGE])


def _at_script_end() -> None:
    if _getpid() != _PID:  # a forked child
        return
    error = getattr(sys, "last_value", None)
    if error is not None:
        _note_exception(error)
    if not _is_the_script():
        return
    if "check" in _requests:
        _check(_check_expression)
    if "figures" in _requests and "matplotlib.pyplot" in sys.modules:
        _save_figures(sys.modules["matplotlib.pyplot"])
    _note("loaded", sorted({name.partition(".")[0] for name in list(sys.modules) if isinstance(name, str)}))


def _run_before_other_exit_handlers() -> None:
    """They would close the figures and remove the temporary files that a check looks at."""
    register = atexit.register

    def register_behind_ours(function: "Any", *args: "Any", **kwargs: "Any") -> "Any":
        atexit.unregister(_at_script_end)
        register(function, *args, **kwargs)
        register(_at_script_end)
        return function

    atexit.register = register_behind_ours  # type: ignore[assignment]


def _note_uncompiled_modules() -> None:
    """Python tries to save the bytecode of each module that had none. Noting that outlasts a crash."""
    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
    save = loader.set_data

    def set_data(self: "Any", path: str, *args: "Any", **kwargs: "Any") -> None:
        if str(path).startswith(_STORE):
            _note("uncompiled", str(self.path))
        else:
            save(self, path, *args, **kwargs)

    loader.set_data = set_data
    own_bytecode = f"{os.path.dirname(__file__)}/__pycache__/{__name__}.{sys.implementation.cache_tag}.pyc"
    if not os.path.exists(own_bytecode):
        _note("uncompiled", __file__)


class _MissFinder:
    """Asked last, so it hears only of what nothing else could find."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        _note("missed", name)

    @staticmethod
    def find_distributions(context: object = None) -> object:
        name = getattr(context, "name", None)
        if name:
            _note("missed", str(name))
        return iter(())  # Python 3.8 calls next() on it


def _is_the_script() -> bool:
    return f"script-{_PID}" in _requests


if os.path.isdir(_RUN):
    _requests = set(os.listdir(_RUN))
    _stacks = _open(_RUN + "stacks", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    faulthandler.register(_STACK_DUMP_SIGNAL, _stacks, True)
    _note_uncompiled_modules()
    if "misses" in _requests:
        sys.meta_path.append(_MissFinder)
    atexit.register(_at_script_end)
    if _is_the_script():
        if "check" in _requests:
            with open(_RUN + "check", "rb") as _file:
                _check_expression = _file.read().decode()
        if _requests & {"check", "figures"}:
            _run_before_other_exit_handlers()
