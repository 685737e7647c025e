"""What differs between two freezes."""

from reprorun.model.report import Change, ChangeKind, Entry, Freeze


def diff_freezes(good: Freeze, bad: Freeze) -> tuple[Change, ...]:
    """The packages that the two give differently, by name."""
    before, after = by_name(good), by_name(bad)
    changes = []
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name, []), after.get(name, [])
        if kind := _kind(old, new):
            changes.append(
                Change(name, _shown(old), _shown(new), kind, all(entry.version for entry in old + new))
            )
    return tuple(changes)


def same_release(first: str, second: str) -> bool:
    """Whether two versions differ only in spelling or in a local label, as 1.9 and 1.9.0+cu111 do."""
    return _canonical(first.partition("+")[0]) == _canonical(second.partition("+")[0])


def by_name(freeze: Freeze) -> dict[str, list[Entry]]:
    named: dict[str, list[Entry]] = {}
    for entry in freeze.entries:
        named.setdefault(entry.name, []).append(entry)
    return named


def _shown(entries: list[Entry]) -> str | None:
    return " | ".join(entry.version or entry.specifier or entry.url or "*" for entry in entries) or None


def _kind(good: list[Entry], bad: list[Entry]) -> ChangeKind | None:
    if not good or not bad:
        return "removed" if good else "added"
    if len(good) > 1 or len(bad) > 1:
        sides = [{(entry.marker, _shown([entry])) for entry in side} for side in (good, bad)]
        return None if sides[0] == sides[1] else "version"
    old, new = good[0], bad[0]
    if (old.version, old.specifier, old.url) == (new.version, new.specifier, new.url):
        return None
    if old.version and new.version:
        if not same_release(old.version, new.version):
            return "version"
        same_build = old.url == new.url and _canonical(old.version) == _canonical(new.version)
        return "spelling" if same_build else "source"
    if old.origin == new.origin == "vcs":
        return "source" if _revision(old) == _revision(new) else "version"
    return "source" if old.url or new.url else "version"


def _revision(entry: Entry) -> str:
    return (entry.url or "").partition("#")[0].rpartition("/")[2].partition("@")[2]


def _canonical(version: str) -> str:
    from packaging.utils import canonicalize_version

    return canonicalize_version(version)
