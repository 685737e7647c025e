"""Results go to standard output or a file; notices go to standard error."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from reprorun.errors import InputError

if TYPE_CHECKING:
    from reprorun.render.page import Page


def tell(notice: str) -> None:
    from reprorun.render.text import plain

    print(plain(notice), file=sys.stderr, flush=True)  # noqa: T201


def is_interactive(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


@dataclass(frozen=True)
class Destination:
    """Made before the work starts, so that a bad --output does not cost a long run."""

    path: str | None = None

    def __post_init__(self) -> None:
        if self._file:
            target = self._file if self._file.exists() else self._file.parent
            if self._file.is_dir() or not self._file.parent.is_dir() or not os.access(target, os.W_OK):
                raise InputError(
                    f"--output {self.path} cannot be written; name a file in a folder that exists"
                )

    @property
    def _file(self) -> Path | None:
        return Path(self.path) if self.path and self.path != "-" else None

    @property
    def is_terminal(self) -> bool:
        return not self._file and sys.stdout.isatty()

    @property
    def colour(self) -> bool:
        return not self._file and is_interactive(sys.stdout) and not os.environ.get("NO_COLOR")

    @property
    def width(self) -> int:
        if self.is_terminal:
            return os.get_terminal_size().columns or 100
        return 100

    def write_page(self, page: "Page", format: str = "table") -> None:
        from reprorun.render import render_page

        self.write(render_page(page, format, self.colour, self.width))

    def write_json(self, document: dict[str, object]) -> None:
        import json

        import msgspec

        self.write(json.dumps({"schema": 1} | msgspec.to_builtins(document), indent=2) + "\n")

    def write(self, text: str) -> None:
        data = text.encode(errors="replace")
        if self._file:
            self._file.write_bytes(data)
        else:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
