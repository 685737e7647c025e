"""Decides what of a cell may be handed to others."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import urlsplit

from reprorun.guest.layout import HOME
from reprorun.handover.recorded import Recorded
from reprorun.index.settings import Settings
from reprorun.model.lock import Package
from reprorun.render.export.portable import Portable
from reprorun.runner.axes import shown_value

# The public index files each upload under its BLAKE2 digest.
_PUBLIC_PATH = r"/packages/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{60}/[^/]+"


def _own_hosts(settings: Settings) -> set[str]:
    sources = (settings.default or "", *settings.extra, *settings.find_links)
    return set(filter(None, (urlsplit(source).hostname for source in sources)))


def is_public(package: Package, settings: Settings) -> bool:
    """The index is not asked, as the question would give a private package's name away."""
    address = urlsplit(package.origin or package.url)
    listed = bool(package.sha256 and re.fullmatch(_PUBLIC_PATH, address.path))
    return listed and address.hostname not in _own_hosts(settings)


def may_be_named(url: str, settings: Settings) -> bool:
    """Whether others could fetch from a URL, and it shows no index of the user's and no signed query."""
    address = urlsplit(url)
    is_remote = address.scheme.removeprefix("git+") in ("http", "https", "git")
    return is_remote and not address.query and address.hostname not in _own_hosts(settings)


def portable(recorded: Recorded, settings: Settings, tell: Callable[[str], None]) -> Portable:
    task, hosts, home = recorded.task, _own_hosts(settings), os.path.expanduser("~").rstrip("/")

    def is_secret(name: str, value: str) -> bool:
        return shown_value(name, value) != value or any(f"//{host}" in value for host in hosts)

    def public(text: str) -> str:
        """The sandbox had no such folder either."""
        cleaned = re.sub(rf"(?<![\w.-]){re.escape(home)}(?![\w.-])", HOME, text) if home else text
        return re.sub(r"://[^/@\s]+@", "://", cleaned)

    withheld = tuple(name for name, value in task.cell.env.items() if is_secret(name, value))
    env = {name: value for name, value in task.cell.env.items() if name not in withheld}
    if withheld:
        tell(f"Left out as secret: {', '.join(withheld)}.")
    if any(public(text) != text for text in (*env.values(), *task.options.args)):
        tell(f"In variables and arguments, your home folder is written as {HOME}, and URLs have no password.")
    signature = recorded.result.signature
    for name in filter(task.cell.env.get, withheld):  # a script may put the value in its exception
        signature = signature and signature.replace(task.cell.env[name], f"<{name}>")
    return Portable(
        replace(recorded.result, signature=signature and public(signature)),
        recorded.run.engine,
        task.repro.files,
        (*task.repro.command, *map(public, task.options.args)),
        {name: public(value) for name, value in env.items()},
        withheld,
        task.options,
    )
