"""Finds, changes or makes the environment for a lock."""

import os

from reprorun.guest.entries import Lease, Summary, read_summary
from reprorun.guest.keeper.packages import provide_probe
from reprorun.guest.keeper.session import Session, StoreError
from reprorun.guest.keeper.venv import Venv
from reprorun.guest.layout import STORE

# Below this many files a new environment is made in a moment, and then both locks stay ready.
_WORTH_CHANGING = 1000


def provide(session: Session, lease: int, key: str, interpreter: str, packages: list[str]) -> str:
    """Returns the environment's entry, held under `lease`.

    An idle environment that is nearly right is changed in place, so a changed pin costs only its own files.
    """
    packages = [*packages, provide_probe(session)]
    with session.turn(key):
        known = {entry: summary for entry, summary in listing() if summary["interpreter"] == interpreter}
        for entry in (entry for entry, summary in known.items() if summary["key"] == key):
            session.hold(lease, [entry])
            if (read_summary(entry) or {}).get("key") == key:
                return entry
        summaries = {package: _summary(package) for package in packages}
        with Lease(writable=True) as exclusive:
            entry, current = _claim_nearest(exclusive, known, summaries) or _claim_new(exclusive)
            try:
                Venv(entry, interpreter, current).become(key, summaries)
            except BaseException:
                session.remove(entry)
                raise
            exclusive.share(entry)
            session.hold(lease, [entry])
        return entry


def listing() -> list[tuple[str, Summary]]:
    entries = (f"envs/{name}" for name in os.listdir(f"{STORE}/envs"))
    return [(entry, summary) for entry in entries if (summary := read_summary(entry))]


def _summary(package: str) -> Summary:
    summary = read_summary(package)
    if summary is None:
        raise StoreError(f"{package} was removed from the store while in use; run again")
    return summary


def _claim_nearest(
    exclusive: Lease, known: dict[str, Summary], wanted: dict[str, Summary]
) -> tuple[str, Summary | None] | None:
    sizes = {package: summary["files"] for package, summary in wanted.items()}
    total = sum(sizes.values())
    if total < _WORTH_CHANGING:
        return None

    def work(summary: Summary) -> int:
        both = {**sizes, **summary["packages"]}
        return sum(both[package] for package in sizes.keys() ^ summary["packages"].keys())

    for entry, summary in sorted(known.items(), key=lambda item: work(item[1])):
        if work(summary) > total / 3:
            break
        if exclusive.try_own(entry) and read_summary(entry) == summary:
            return entry, summary
    return None


def _claim_new(exclusive: Lease) -> tuple[str, None]:
    entry = f"envs/{os.urandom(6).hex()}"
    if not exclusive.try_own(entry):
        exclusive.share(entry)  # a cell has locked the whole file; a shared lease still keeps prune away
    return entry, None
