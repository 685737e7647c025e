"""What differs between two nights of one cell."""

from dataclasses import replace

from reprorun.home import digest
from reprorun.model.cell import Options
from reprorun.model.lock import Lock, Package
from reprorun.model.report import Change, ChangeKind, Repro


def script_digest(repro: Repro) -> str:
    return digest(repro.files, repro.command)


def conditions(options: Options) -> Options:
    """The options that a script can feel. The others act through the lock, or after the verdict."""
    return replace(options, repeat=1, exact=False, only_needed=False, allow_urls=False, backtrace=False)


def inputs_digest(script: str, env: dict[str, str], options: Options, lock: Lock | None) -> str:
    if lock is None:
        return ""
    # Only what departs from the defaults, so that an option added by a later release changes no digest.
    chosen = {k: v for k, v in vars(conditions(options)).items() if v != getattr(Options, k, None)}
    packages = sorted((package.name, package.version, _content(package)) for package in lock.packages)
    return digest(script, env, chosen, lock.interpreter.prefix.name, packages)


def lock_changes(good: Lock, bad: Lock) -> tuple[Change, ...]:
    changes = []
    if str(good.interpreter) != str(bad.interpreter):
        changes.append(Change("python", str(good.interpreter), str(bad.interpreter), "version"))
    before, after = ({package.name: package for package in lock.packages} for lock in (good, bad))
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        if old is None or new is None or old.version != new.version:
            kind: ChangeKind = "version" if old and new else "removed" if old else "added"
            changes.append(Change(name, old.version if old else None, new.version if new else None, kind))
        elif _content(old) != _content(new):
            changes.append(Change(name, _build(old), _build(new), "source"))
    return tuple(changes)


def _content(package: Package) -> str:
    return package.sha256 or package.filename


def _build(package: Package) -> str:
    commit, _, dirty = (package.revision or "").partition("+")
    if not commit:
        return f"{package.version} (file {_content(package)[:10]})"
    return f"{package.version} (commit {commit[:10]}{f', edits {_content(package)[:6]}' if dirty else ''})"
