"""Chooses where cells run."""

import contextlib
from collections.abc import Callable, Iterator

from reprorun.home import Home
from reprorun.runner import Executor, Runner


@contextlib.contextmanager
def open_executor(
    home: Home,
    engine: str,
    jobs: int | None,
    cluster: str | None,
    tell: Callable[[str], None],
    *,
    refresh: bool = False,
    retry_builds: bool = False,
    gpus: bool = False,
) -> Iterator[Executor]:
    """`gpus` says that every cell needs one, so that a lack of them is refused before a run begins."""
    if cluster is not None:
        from reprorun.cluster import Cluster

        with Cluster(
            home, cluster, engine, jobs, refresh=refresh, retry_builds=retry_builds, gpus=gpus, tell=tell
        ) as remote:
            yield remote
        return
    with Runner(home, engine, jobs, refresh=refresh, retry_builds=retry_builds) as runner:
        if gpus:
            runner.store.require_gpu()
        yield runner
