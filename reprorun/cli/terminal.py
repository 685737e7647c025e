"""The user's terminal, lent to a sandbox."""

import codecs
import contextlib
import os
import re
import select
import shutil
import signal
import sys
import termios
import threading
import tty
from collections.abc import Callable
from typing import Any, Self

_POLL_SECONDS = 0.05
# Those in Debian's ncurses-base. The sandbox would not know a rarer one, such as xterm-kitty.
_KNOWN = r"(xterm|screen|tmux)(-256color)?|linux|vt[12]\d\d|dumb"
# Colours, cursor, mouse reports, bracketed paste, keypad and the alternate screen, which a killed program leaves set.
_RESET = b"\x1b[0m\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?2004l\x1b[?1l\x1b>\x1b[?1047l"
# A stranger's code may draw. It may not send the strings that reach the clipboard, the title or files.
_STRINGS = re.compile(r"\x1b[\]P^_X][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b(?![\[()=>78DEHMc])|[\x80-\x9f]")


class Screen:
    """Passes on what draws, wherever the stream is cut."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = ""

    def filter(self, data: bytes) -> bytes:
        text = self._held + self._decoder.decode(data)
        self._held = "\x1b" if text.endswith("\x1b") else ""
        return _STRINGS.sub("", text).encode()


class UserTerminal:
    """Raw from the shell's first output on, so that Ctrl-C still ends a long set-up."""

    def __init__(self) -> None:
        self.interactive = sys.stdin.isatty()
        self.size = self._measure()
        self._screen = Screen() if sys.stdout.isatty() else None
        self._saved: list[Any] | None = None
        self._pump: threading.Thread | None = None
        self._done = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._saved is not None:
            with contextlib.suppress(OSError, termios.error):  # the terminal may be gone
                try:
                    os.write(1, _RESET if self._screen and self.name != "dumb" else b"")
                finally:
                    # Flushed, so that nothing meant for the sandbox reaches the user's own shell.
                    termios.tcsetattr(0, termios.TCSAFLUSH, self._saved)

    @property
    def name(self) -> str:
        term = os.environ.get("TERM", "") if self.interactive else "dumb"
        return term if re.fullmatch(_KNOWN, term) else "xterm-256color"

    def _measure(self) -> tuple[int, int]:
        columns, rows = os.get_terminal_size(0) if self.interactive else shutil.get_terminal_size()
        return columns or 80, rows or 24

    def attach(self, type_in: Callable[[bytes], None], resize: Callable[[int, int], None]) -> None:
        self._type_in, self._resize = type_in, resize

    def show(self, data: bytes) -> None:
        # Input waits for output, since a sandbox that finds its environment stale would take it away unread.
        if self._pump is None:
            self._pump = threading.Thread(target=self._forward, daemon=True)
            if self.interactive:
                self._saved = termios.tcgetattr(0)
                tty.setraw(0, termios.TCSADRAIN)
                self._pump.start()
        sys.stdout.buffer.write(self._screen.filter(data) if self._screen else data)
        sys.stdout.buffer.flush()

    def _forward(self) -> None:
        try:
            while True:
                readable = select.select([0], [], [], _POLL_SECONDS)[0]
                if self._done.is_set():
                    return
                if (size := self._measure()) != self.size:
                    self.size = size
                    self._resize(*size)
                if readable:
                    if not (typed := os.read(0, 1 << 16)):
                        break
                    self._type_in(typed)
        except ConnectionError:  # the shell has ended
            return
        except OSError:
            pass
        # The terminal hung up. Without this, a runner under nohup would keep its sandbox for ever.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
