"""Shows a run in flight: a live grid on a terminal, and plain lines elsewhere."""

import contextlib
import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from reprorun.cli.console import is_interactive, tell
from reprorun.model.result import Progress
from reprorun.render.text import one_line

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

# A run that is over by then never pays for importing rich.
_LIVE_AFTER_SECONDS = 0.25
_STYLES = {"pass": "green", "setup-error": "yellow", "waiting": "dim"}


@contextlib.contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    if not is_interactive(sys.stderr) or os.environ.get("CI"):
        yield _Lines().update
        return
    grid = _Grid()
    timer = threading.Timer(_LIVE_AFTER_SECONDS, grid.start)
    timer.start()
    try:
        yield grid.update
    finally:
        timer.cancel()
        timer.join()
        grid.stop()


class _Lines:
    def __init__(self) -> None:
        self._said: set[str] = set()
        self._speaking = threading.Lock()

    def update(self, step: Progress) -> None:
        with self._speaking:
            if step.result:
                tell(f"[{step.number}/{step.total}] {one_line(step.label)}: {step.result.outcome}")
            elif (
                step.stage.startswith(("building", "installing python", "waiting for"))
                and step.stage not in self._said
            ):
                self._said.add(step.stage)
                tell(f"[{step.number}/{step.total}] {one_line(step.label)}: {step.stage}")


class _Grid:
    def __init__(self) -> None:
        self._steps: dict[int, Progress] = {}
        self._since: dict[int, float] = {}
        self._live: Live | None = None

    def update(self, step: Progress) -> None:
        if step.stage != "waiting":
            self._since.setdefault(step.number, time.monotonic())
        self._steps[step.number] = step

    def start(self) -> None:
        from rich.console import Console
        from rich.live import Live

        self._console = Console(stderr=True, markup=False, emoji=False, highlight=False)
        self._live = Live(
            get_renderable=self._draw, console=self._console, transient=True, redirect_stdout=False
        )
        self._live.start()

    def stop(self) -> None:
        if self._live:
            self._live.stop()

    def _draw(self) -> "RenderableType":
        from rich.console import Group
        from rich.table import Table
        from rich.text import Text

        steps = list(self._steps.values())
        # A matrix taller than the screen shows what is at work first, then what went wrong.
        by_interest = sorted(
            steps, key=lambda s: (s.stage == "waiting", bool(s.result), not (s.result and s.result.failed))
        )
        table = Table.grid(padding=(0, 2))
        for step in sorted(by_interest[: max(1, self._console.height - 3)], key=lambda step: step.number):
            state = step.result.outcome if step.result else one_line(step.stage)
            style = _STYLES.get(state, "red" if step.result else "cyan")
            at_work = not step.result and step.number in self._since
            clock = f"{time.monotonic() - self._since[step.number]:.0f} s" if at_work else ""
            label = Text(one_line(step.label), no_wrap=True, overflow="ellipsis")
            table.add_row(str(step.number), label, Text(state, style), clock)
        outcomes = Counter(step.result.outcome for step in steps if step.result)
        counts = "".join(f", {count} {outcome}" for outcome, count in outcomes.items())
        return Group(table, Text(f"{outcomes.total()} of {len(steps)} done{counts}" if steps else "starting"))
