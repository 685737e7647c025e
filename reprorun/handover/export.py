"""Gathers what an export holds, and writes it."""

import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from reprorun import conda
from reprorun.errors import InputError, SetupError
from reprorun.handover.privacy import is_public, may_be_named, portable
from reprorun.handover.recorded import Recorded
from reprorun.home import Home
from reprorun.index.access import IndexAccess
from reprorun.index.settings import Settings, read_settings
from reprorun.model.lock import Package, Prefix
from reprorun.render.export import folder, script
from reprorun.render.export.portable import Image
from reprorun.render.text import listing
from reprorun.retrying import patiently
from reprorun.runner import Runner
from reprorun.runner.cell import SCRIPT_ENVIRONMENT

Tell = Callable[[str], None]

_UV = ("uv >=0.12,<0.15",)
_INSTALLER = ("python 3.13.* *_cp313", "python-installer >=1,<2")
_MICROMAMBA = ("micromamba >=2,<3",)


def write_folder(home: Home, recorded: Recorded, target: Path, tell: Tell) -> None:
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise InputError(f"{target} is not an empty folder; name a new one")
    access = IndexAccess(home)
    cell, wheels = portable(recorded, access.settings, tell), _wheels(home, recorded)
    public = tuple(wheel for wheel in wheels if is_public(wheel, access.settings))
    is_new = not target.exists()
    try:
        target.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{target} cannot be a folder: {error.strerror}") from None
    try:
        carried = tuple(_carry(access, wheel, target / "wheels") for wheel in wheels if wheel not in public)
        cell = replace(cell, env=SCRIPT_ENVIRONMENT | cell.env)
        for name, content in folder.lay_out(cell, _image(home, recorded, public, carried)).items():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).write_bytes(content)
            (target / name).chmod(0o755 if name.startswith("files/") else 0o644)  # as in the cell
    except BaseException:
        for path in [target] if is_new else list(target.iterdir()):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        raise
    if carried:
        names = listing((wheel.name for wheel in carried), most=8)
        tell(
            f"wheels/ holds what is not on the public index as a wheel: {names}. Check that you may share it."
        )


def _wheels(home: Home, recorded: Recorded) -> Sequence[Package]:
    lock = recorded.task.lock
    assert lock
    if not any(package.is_source for package in lock.packages):
        return lock.packages
    with Runner(home, recorded.run.engine) as runner:
        return runner.preparer.realise(lock, recorded.task.options, lambda _: None).wheels


def _carry(access: IndexAccess, wheel: Package, wheels: Path) -> Package:
    if not re.fullmatch(r"[\w.+!-]+", wheel.filename):
        raise SetupError(f"{wheel.filename!r} is not a wheel's name")
    wheels.mkdir(exist_ok=True)

    def download() -> str:
        with (wheels / wheel.filename).open("wb") as file:
            return access.stream(wheel, file.write)

    return replace(wheel, sha256=patiently(download))


def _image(
    home: Home, recorded: Recorded, public: tuple[Package, ...], carried: tuple[Package, ...]
) -> Image:
    import rattler

    from reprorun.sandbox.docker.images import DEFAULT_BASE, DOCKERFILES

    lock, platform = recorded.task.lock, recorded.result.platform
    assert lock
    assert platform
    prefixes = {
        "python": lock.interpreter.prefix,
        "micromamba": conda.solve(home, platform, "micromamba", _MICROMAMBA),
    }
    if tools := (*(_UV if public else ()), *(_INSTALLER if carried else ())):
        prefixes["tools"] = conda.solve(home, platform, "installers", tools)
    base = (DOCKERFILES / "base/Dockerfile").read_text()
    return Image(
        DEFAULT_BASE,
        base[base.index("\nRUN ") :].partition("\n# ")[0].strip(),  # its first step, which installs
        str(rattler.Channel("conda-forge").base_url),  # the user's own mirror may be private
        {name: _hashes(prefix) for name, prefix in prefixes.items()},
        public,
        carried,
    )


def _hashes(prefix: Prefix) -> dict[str, str]:
    return {"/".join(package.url.split("/")[-2:]): package.sha256 for package in prefix.packages}


def single_script(recorded: Recorded, tell: Tell) -> str:
    task, settings = recorded.task, read_settings()
    lock = task.lock
    assert lock
    requirements = [_requirement(package, settings) for package in lock.packages]
    if private := [each.name for each in lock.packages if not each.origin and not is_public(each, settings)]:
        tell(f"The script names no index, and these came from yours: {listing(private, most=8)}.")
    interpreter = lock.interpreter
    if interpreter.flavour != "cpython":
        tell(f"PEP 723 cannot ask for a {interpreter.flavour} Python; give it with `uv run --python`.")
    # Installers have few patch releases to offer, so one is demanded only where it was asked for.
    exact = task.cell.python.count(".") > 1
    python = f"=={interpreter.version}" if exact else "=={}.{}.*".format(*interpreter.minor)
    absent = [*task.cell.needs.absent, *(drift.name for drift in lock.drift if drift.kind == "dropped")]
    return script.lay_out(portable(recorded, settings, tell), python, requirements, sorted(set(absent)))


def _requirement(package: Package, settings: Settings) -> str:
    if may_be_named(package.origin or "", settings):
        return f"{package.name} @ {package.origin}"
    if package.url.startswith("file:") and not package.uploaded:
        raise InputError(
            f"{package.name} comes from this machine or a private address; export to a folder, which carries it"
        )
    return f"{package.name}=={package.version}"
