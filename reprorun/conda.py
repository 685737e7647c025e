"""conda-forge, through rattler: where interpreters and our own tools come from."""

import os
import re
from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from reprorun.errors import OutageError, SetupError
from reprorun.home import Home, digest
from reprorun.model.lock import CondaPackage, Platform, Prefix
from reprorun.retrying import patiently

if TYPE_CHECKING:
    from rattler import Gateway, RepoDataRecord

T = TypeVar("T")

_SUBDIRS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
# Our tools need no terminal, and ncurses holds file names that collide on a Mac's disk.
_NOT_FOR_TOOLS = ("ncurses", "readline", "libedit", "tk", "pip", "ld_impl_linux-64", "ld_impl_linux-aarch64")


def channel() -> str:
    return os.environ.get("REPRORUN_CONDA_CHANNEL") or "conda-forge"


def subdir(platform: Platform) -> Any:
    if platform.architecture not in _SUBDIRS:
        raise SetupError(
            f"reprorun runs cells on x86_64 and aarch64, and this engine is {platform.architecture}"
        )
    return _SUBDIRS[platform.architecture]


def _call(home: Home, action: "Callable[[Gateway], Coroutine[Any, Any, T]]") -> T:
    import asyncio

    import rattler
    from rattler.exceptions import GatewayError, InstallerError, SolverError

    def attempt() -> T:
        try:
            return asyncio.run(action(rattler.Gateway(cache_dir=home.cache / "conda")))
        except SolverError as error:
            raise SetupError(f"conda-forge cannot provide it: {' '.join(str(error).split())[:300]}") from None
        except (GatewayError, InstallerError) as error:
            cause = " ".join(str(error).split())[:300]
            raise OutageError(f"conda-forge did not answer ({cause}); check the network and proxy") from None

    return patiently(attempt)


def search(home: Home, platform: Platform, name: str) -> "list[RepoDataRecord]":
    async def query(gateway: "Gateway") -> "list[RepoDataRecord]":
        found = await gateway.query([channel()], [subdir(platform)], [name], recursive=False)
        return [record for records in found for record in records]

    return _call(home, query)


def _solve(home: Home, platform: Platform, specs: Sequence[str]) -> "list[RepoDataRecord]":
    import rattler

    system = {"__glibc": platform.libc.split()[1], "__linux": "5.10", "__unix": "0"}
    system["_python_rc"] = (
        "1"  # release candidates depend on this marker, which only a label of the channel has
    )
    virtual = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in system.items()
    ]
    platforms: list[Any] = [subdir(platform), "noarch"]
    return _call(
        home, lambda gateway: rattler.solve([channel()], specs, gateway, platforms, virtual_packages=virtual)
    )


def _prefix(label: str, records: "list[RepoDataRecord]") -> Prefix:
    packages = sorted(
        (re.sub(r"//[^/]*@", "//", record.url), record.sha256.hex() if record.sha256 else "")
        for record in records
    )
    name = f"{label}-{digest([(url.rpartition('/')[2], sha256) for url, sha256 in packages])[:10]}"
    return Prefix(name, tuple(CondaPackage(*package) for package in packages))


def solve(home: Home, platform: Platform, label: str, specs: Sequence[str]) -> Prefix:
    """Remembered for good, so that an interpreter's libraries never change between two runs unseen."""
    key = digest(channel(), platform.architecture, platform.libc, label, specs)
    prefix = home.recall("prefixes", key, Prefix)
    if prefix is None:
        prefix = _prefix(label, _solve(home, platform, specs))
        home.remember("prefixes", key, prefix)
    return prefix


def install_tool(home: Home, platform: Platform, specs: Sequence[str], folder: Path, final: str) -> None:
    """Installs into `folder`, on any host, what will run from the path `final` on `platform`."""
    import tempfile

    import rattler

    records = [
        record for record in _solve(home, platform, specs) if record.name.normalized not in _NOT_FOR_TOOLS
    ]
    with tempfile.TemporaryDirectory(dir=folder.parent) as downloads:
        _call(
            home,
            lambda _: rattler.install(
                records,
                folder,
                cache_dir=Path(downloads),
                platform=rattler.Subdir(subdir(platform)),
                alternative_target_prefix=final,
                execute_link_scripts=False,
                show_progress=False,
            ),
        )


def host_program(home: Home, spec: str, program: str) -> Path:
    """A program that this Linux machine lacks, fetched once."""
    final = home.path("programs", program)
    if not (final / "bin" / program).exists():
        import tempfile

        from filelock import FileLock

        final.parent.mkdir(exist_ok=True)
        with FileLock(f"{final}.lock"), tempfile.TemporaryDirectory(dir=final.parent) as scratch:
            if not final.exists():
                platform = Platform(os.uname().machine, os.confstr("CS_GNU_LIBC_VERSION") or "")
                install_tool(home, platform, [spec], Path(scratch, program), str(final))
                Path(scratch, program).rename(final)
    return final / "bin" / program
