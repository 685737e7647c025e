"""Failures for want of a package or a file that our rebuild lacks."""

import re

from reprorun.guest.layout import WORK
from reprorun.intake.modules import STDLIB, normalise, package_for
from reprorun.model.lock import Drift
from reprorun.verdict.notes import Raised
from reprorun.verdict.ours.failure import Failure
from reprorun.verdict.signature import innermost, own_file

_NOT_FOUND = (
    r"(?i)no such file|not found|not exist|not find|can.?t open|(cannot|could not|unable to|failed to) open"
)
_PLUGINS = {
    "mocker": "pytest-mock",
    "benchmark": "pytest-benchmark",
    "httpx_mock": "pytest-httpx",
    "requests_mock": "requests-mock",
    "qtbot": "pytest-qt",
}


def _not_copied(sibling: str) -> str:
    return f"{sibling} is beside the script but was not copied; add --file {sibling}, or give the folder"


def _provides(package: str, module: str) -> bool:
    top = normalise(module.partition(".")[0])
    stems = (
        package,
        package.removeprefix("python-"),
        package.removeprefix("py"),
        package.removesuffix("-python"),
    )
    return package_for(module) == package or top in stems or package.startswith(f"{top}-")


def _dropped(drift: Drift) -> str:
    return f"the script needs {drift.name}, which was dropped: {drift.reason}. Give it with --with"


def _missing_module(failure: Failure) -> str | None:
    case = failure.case
    from_text = failure.passes_on or not failure.chain
    for position, raised in enumerate([Raised("ImportError", failure.text)] if from_text else failure.chain):
        found = re.search(
            r"No module named '?([\w.]+)|cannot import name '(\w+)' from '([\w.]+)' \(unknown", raised.message
        )
        # An ImportError that was handled is a cause only when what follows is about it.
        if not found or (
            position
            and not re.search(
                r"(?i)import|install|requir|depend", failure.chain[0].type + failure.chain[0].message
            )
        ):
            continue
        if raised.type == "AssertionError" or (failure.passes_on and failure.child):
            continue  # a quotation, or a child's own exception, which tells more
        module = found[1] or f"{found[3]}.{found[2]}"
        top, frame = module.partition(".")[0], innermost(raised.frames)
        if top in STDLIB or any(
            _provides(name, module) for name in (*case.cell.needs.absent, *case.cell.lacks)
        ):
            return None
        if sibling := next((name for name in case.repro.siblings if name in (top, f"{top}.py")), None):
            return _not_copied(sibling)
        present = any(root.partition(".")[0] == top for root in failure.ended.owners)
        dropped = [drift for drift in case.lock.drift if drift.kind == "dropped"]
        for drift in dropped:
            if drift.name == package_for(module) or (not present and _provides(drift.name, module)):
                return _dropped(drift)
        if present or any(name.partition("/")[0] in (top, f"{top}.py") for name in case.repro.files):
            return None
        file = frame[0] if frame else ""
        importers = failure.ended.owners.get(file.rpartition("/site-packages/")[2].partition("/")[0], [])
        required = {name for each in case.lock.packages if each.name in importers for name in each.requires}
        if lost := next((drift for drift in dropped if drift.name in required), None):
            return _dropped(lost)  # its modules are unknown, so this may well be one of them
        if frame is None or own_file(file, case.repro.files) or case.cell.needs.freeze.kind == "partial":
            return (
                f"nothing in this environment provides the module {top}; "
                f"add it with --with {package_for(module)}, or with --file if it is the reporter's own"
            )
    return None


def _missing_distribution(failure: Failure) -> str | None:
    if re.search(
        r"PackageNotFoundError|DistributionNotFound|VersionConflict|[Nn]o package metadata", failure.text
    ):
        words = {normalise(word) for word in re.findall(r"[\w.-]+", failure.text)}
        for drift in failure.case.lock.drift:
            if drift.kind == "dropped" and drift.name in words:
                return _dropped(drift)
    return None


def _missing_file(failure: Failure) -> str | None:
    repro, text = failure.case.repro, failure.text
    if not re.search(_NOT_FOUND, text) and "FileNotFoundError" not in text:
        return None
    named = {
        path.removeprefix(f"{WORK}/").removeprefix("./").split("/")[0]
        for path in re.findall(r"[\w./+-]+", text)
    }
    for sibling in repro.siblings:
        if (sibling in named and "." in sibling) or re.search(rf"['\"/]{re.escape(sibling)}['\"/]", text):
            return _not_copied(sibling)
    if (
        repro.pasted
        and failure.chain
        and (path := re.search(r"FileNotFoundError: .*?['\"]?([\w./-]+)['\"]?$", text, re.M))
    ):
        return f"the script reads {path[1]}, which the report does not include; add it with --file"
    return None


def _unused_sibling(failure: Failure) -> str | None:
    """The script may have got over the missing file, and failed later for the lack of it."""
    repro = failure.case.repro
    code = "\n".join(
        text.decode(errors="replace") for name, text in repro.files.items() if name.endswith(".py")
    )
    imported = set(re.findall(r"(?m)^[ \t]*(?:import|from) (\w+)", code)) if repro.siblings else set()
    for sibling in repro.siblings:
        opened_empty = "no such table" in failure.text and re.search(
            rf"['\"/]{re.escape(sibling)}['\"]", code
        )
        if opened_empty or (sibling.endswith(".py") and sibling[:-3] in imported - STDLIB):
            return _not_copied(sibling)
    return None


def _missing_plugin(failure: Failure) -> str | None:
    case, head = failure.case, failure.chain[0] if failure.chain else Raised("")
    if head.type == "FixtureLookupError" and "conftest.py" in case.repro.siblings:
        return _not_copied("conftest.py")
    fixture = re.match(r"\('(\w+)'", head.message) if head.type == "FixtureLookupError" else None
    plugin = _PLUGINS.get(fixture[1]) if fixture else None
    plugin = "pytest-asyncio" if "async def functions are not natively supported" in head.message else plugin
    if plugin and plugin not in (*case.lock.versions, *case.cell.needs.absent, *case.cell.lacks):
        return f"the test needs a pytest plugin that this environment lacks; add it with --with {plugin}"
    return None


def _incomplete_paste(failure: Failure) -> str | None:
    repro = failure.case.repro
    if not (repro.pasted and failure.chain):
        return None
    raised = failure.chain[0]
    frame = innermost(raised.frames)
    if raised.type in ("NameError", "SyntaxError", "IndentationError", "TabError") and (
        frame is None or own_file(frame[0], repro.files)
    ):
        return (
            f"the pasted code is incomplete ({raised.type}: {raised.message}); "
            "save it with `reprorun inspect REPORT --write DIR`, mend it and run that folder"
        )
    return None


CHECKS = (
    _missing_module,
    _missing_distribution,
    _missing_file,
    _unused_sibling,
    _missing_plugin,
    _incomplete_paste,
)
