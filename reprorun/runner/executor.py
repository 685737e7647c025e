"""What a run needs of whatever runs its cells."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from reprorun.model.result import Progress
from reprorun.model.task import Finished, Task
from reprorun.planning.interpreters import Interpreters

Watcher = Callable[[Progress], None]


class Executor(Protocol):
    interpreters: Interpreters

    @property
    def engine_name(self) -> str: ...

    def run(self, tasks: Sequence[Task], watch: Watcher | None = None) -> Iterator[Finished]:
        """Yields each task once, as it finishes. One that cannot be set up is a result, not an exception."""

    def close(self) -> None:
        """Ends whatever still runs."""
