"""Builds one source package: in a sandbox, offline, with the tools of its own time first."""

import hashlib
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import msgspec

from reprorun import conda, guest
from reprorun.errors import OutageError, SetupError
from reprorun.guest.layout import WORK
from reprorun.home import write_atomically
from reprorun.index.archives import Source, read_source
from reprorun.index.client import read_metadata
from reprorun.intake.modules import STDLIB, normalise, package_for
from reprorun.model.cell import Needs, Options
from reprorun.model.exit import Exit
from reprorun.model.lock import Build, Interpreter, Lock, Package
from reprorun.model.report import Entry, Freeze
from reprorun.model.task import Question
from reprorun.planning.target import parse_requirement, parse_version
from reprorun.runner.preparing import Prepared, Preparer, build_time_limit
from reprorun.sandbox import Job, Stage

_OUT = f"{WORK}/out"
_DRIVER = Path(guest.__file__).parent / "cell/build_wheel.py"
_PACKAGING_TOOLS = ("setuptools", "wheel", "pip", "packaging")
# setup.py files import these without saying so. torch is left out: its extensions take far too long to build.
_UNDECLARED_LIMIT = 3
_TOO_HEAVY = ("torch", "tensorflow", "jax", "mxnet")
_CONDA_COMPILERS = ("gcc 12.*", "gxx 12.*", "binutils", "make")
# No other build tool brings these.
_HOPELESS = (
    r"fatal error: [\w/.+-]+\.h: No such file|name resolution|Network is unreachable|-config.*not found"
)


def build(
    preparer: Preparer,
    source: Package,
    interpreter: Interpreter,
    options: Options,
    key: str,
    stage: Stage,
    building: tuple[str, ...],
) -> Build:
    """A failure that will last is a result. One that may not, such as an outage, is raised."""
    archive = preparer.access.fetch(source)
    try:
        layout = read_source(archive)
    except ValueError as error:
        return Build(failure=str(error))
    return _Builder(
        preparer, source, archive, layout, interpreter, options, key, stage, (*building, source.name)
    ).run()


@dataclass
class _Builder:
    preparer: Preparer
    source: Package
    archive: Path
    layout: Source
    interpreter: Interpreter
    options: Options
    key: str
    stage: Stage
    building: tuple[str, ...]

    def __post_init__(self) -> None:
        self._requires = list(self.layout.requires)
        self._asked = False
        self._undeclared = 0
        self._log: list[str] = []
        self._first_tools: Lock | None = None
        self._limit = build_time_limit(self.source)

    def run(self) -> Build:
        causes, tried = [], set()
        for day, hold_series in self._eras():
            while True:
                try:
                    tools = self._tools(day, hold_series)
                except OutageError:
                    raise
                except SetupError as error:
                    causes.append(f"its build requirements cannot be had: {error}")
                    break
                self._first_tools = self._first_tools or tools.lock
                if (attempt := (tools.wheels, self._asked)) in tried:
                    break
                tried.add(attempt)
                ended, wheel = self._attempt(tools)
                if wheel:
                    return Build(wheel)
                if ended.stopped == "timeout":
                    cause = f"it took over {self._limit:g} s, and REPRORUN_BUILD_TIMEOUT would allow more"
                    return replace(self._failed(cause), time_limit=self._limit)
                if ended.status == 0 and self._asked == attempt[1]:
                    said = ended.stdout.text.strip().rpartition("\n")[2][:160]
                    return self._failed(f"it gave up without an error or a wheel, saying {said!r}")
                if ended.status != 0 and not self._learn_from(ended):
                    causes.append(_cause(ended))
                    if re.search(_HOPELESS, ended.stderr.text) or re.search("|".join(_TOO_HEAVY), causes[-1]):
                        return self._failed(causes[-1])
                    break
        return self._failed(causes[0] if causes else "it produced no wheel")

    def _eras(self) -> Iterator[tuple[date | None, bool]]:
        """Its own time; then this Python's, first within the same series (Cython 0.29, say); then today."""
        if self.source.uploaded:
            own = date.fromisoformat(self.source.uploaded[:10])
            minor = self.interpreter.minor[1]
            pythons = {6: date(2017, 6, 1), 7: date(2019, 1, 1)}.get(minor) or date(2012 + minor, 4, 1)
            later = max(own + timedelta(days=365), pythons)
            eras = ((own, False), (later, True), (later, False))
            yield from ((day, hold) for day, hold in eras if day < datetime.now(UTC).date())
        yield None, False

    def _tools(self, day: date | None, hold_series: bool) -> Prepared:
        lines = list(self._requires)
        if "setuptools" in self.layout.backend:  # the first with PEP 517, and the first that runs on 3.12
            floor = "66.1" if self.interpreter.minor >= (3, 12) else "40.8"
            ceilings = any(re.match(r"(?i)setuptools\s*[<=~]", line) for line in lines)
            lines += [] if ceilings and day else [f"setuptools>={floor}"]
            lines += ["wheel>=0.33"]
        if hold_series and self._first_tools:
            named = {
                normalise(requirement.name) for requirement in filter(None, map(parse_requirement, lines))
            }
            for name in named.intersection(self._first_tools.versions).difference(_PACKAGING_TOOLS):
                if version := parse_version(self._first_tools.versions[name]):
                    lines.append(f"{name}<{version.major + 1}")
        entries = tuple(
            Entry(
                normalise(each.name),
                None,
                str(each.specifier),
                tuple(each.extras),
                str(each.marker) if each.marker else None,
            )
            for each in filter(None, map(parse_requirement, lines))
            if not each.url
        )
        needs = Needs(Freeze(entries, "build requirements", "request"), around=day)
        question = Question(
            needs, self.interpreter, self.preparer.capabilities.platform, Options(apt=self.options.apt)
        )
        return self.preparer.prepare(question, lambda _: None, self.building)

    def _attempt(self, tools: Prepared) -> tuple[Exit, Package | None]:
        preparer, contents, apt = self.preparer, tools.contents, self.options.apt
        capabilities = preparer.capabilities
        # Checked beforehand: without a compiler, some projects build a slower pure-Python wheel in silence.
        if self.layout.needs_compiler and capabilities.installs_apt:
            apt = (*apt, "build-essential", "pkg-config")
        elif self.layout.needs_compiler and not capabilities.has_compiler:
            compilers = conda.solve(preparer.home, capabilities.platform, "compilers", _CONDA_COMPILERS)
            contents = replace(contents, tools=(compilers,))
        assert preparer.store
        wheels = preparer.home.path("wheels", "")
        wheels.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=wheels) as out:
            job = self._job(apt, Path(out))
            ended = preparer.store.run(
                contents,
                job,
                lambda _: self.stage(f"building {self.source.name}"),
                lambda: preparer.build_slots,
            )
            killed = ended.status == -9 and not ended.stopped
            if ended.problem or ended.kernel_kill or ended.stopped == "memory" or ended.disk_full or killed:
                cause = ended.problem or "it was killed, or ran out of memory; free some memory and run again"
                raise OutageError(f"the build of {self.source.name} was cut short: {cause}")
            versions = " ".join(f"{name}=={version}" for name, version in tools.lock.versions.items())
            self._log += [f"=== with {versions}", ended.stdout.text, ended.stderr.text]
            return ended, self._collect(Path(out)) if ended.status == 0 else None

    def _job(self, apt: tuple[str, ...], out: Path) -> Job:
        archive = f"{WORK}/{self.source.filename}"
        settings = {
            "archive": archive,
            "root": self.layout.root,
            "backend": self.layout.backend,
            "backend_path": self.layout.backend_path,
            "ask_requirements": not self._asked,
            "given": self._requires,
        }
        files: dict[str, bytes | Path] = {
            archive: self.archive,
            f"{WORK}/build.json": msgspec.json.encode(settings),
            f"{WORK}/driver/build_wheel.py": _DRIVER,
        }
        cores = str(self.preparer.capabilities.cores)
        env = {"PIP_NO_INDEX": "1", "MAKEFLAGS": f"-j{cores}", "CMAKE_BUILD_PARALLEL_LEVEL": cores}
        if self.source.revision:  # the archive has no .git to ask
            env |= dict.fromkeys(
                ("SETUPTOOLS_SCM_PRETEND_VERSION", "PDM_BUILD_SCM_VERSION", "PBR_VERSION"),
                self.source.version,
            )
        memory = self.preparer.capabilities.memory * 3 // 4
        argv = ("python", f"{WORK}/driver/build_wheel.py")
        return Job(argv, env, self._limit, memory, files, apt=apt, keep=(_OUT, out))

    def _collect(self, out: Path) -> Package | None:
        """What a build leaves is a stranger's, so only a well-formed wheel or list is taken."""
        try:
            if (out / "requirements.json").exists() and not self._asked:
                self._requires += msgspec.json.decode(
                    (out / "requirements.json").read_bytes(), type=list[str]
                )
                self._asked = True
                return None
            (path,) = out.glob("*-*-*-*-*.whl")
            with zipfile.ZipFile(path) as wheel:
                read_metadata(wheel)
        except (ValueError, zipfile.BadZipFile, msgspec.DecodeError):
            return None
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        kept = self.preparer.home.path("wheels", sha256[:20]) / path.name
        kept.parent.mkdir(exist_ok=True)
        shutil.move(path, kept)
        name, version = path.name.split("-")[:2]
        if self.source.uploaded:  # the index's name stands, whatever the build calls itself
            name = self.source.name
        return Package(normalise(name), version, path.name, kept.as_uri(), sha256)

    def _learn_from(self, ended: Exit) -> bool:
        """Adds a module that setup.py imports without declaring it."""
        missing = re.findall(r"ModuleNotFoundError: No module named '(\w+)'", ended.stderr.text)[-1:]
        names = [package_for(module) for module in missing if module not in STDLIB]
        known = {normalise(each.name) for each in filter(None, map(parse_requirement, self._requires))}
        if (
            not names
            or names[0] in (*known, *_TOO_HEAVY, *self.building)
            or self._undeclared == _UNDECLARED_LIMIT
        ):
            return False
        self._requires += names
        self._undeclared += 1
        return True

    def _failed(self, cause: str) -> Build:
        if not self._log:
            return Build(failure=f"its build failed: {cause}")
        log = self.preparer.home.path("logs", f"{self.source.name}-{self.key[:8]}.log")
        text = re.sub(
            r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", "\n".join(self._log)
        )  # it will be read in a terminal
        write_atomically(log, text.encode())
        return Build(failure=f"its build failed: {cause} (`reprorun cache log {log.stem}`)")


def _cause(ended: Exit) -> str:
    lines = [line.strip() for line in ended.stderr.text.splitlines() if line.strip()]
    compiler = next((line for line in lines if re.search(r"\d: (fatal )?error: ", line)), None)
    last = next(
        (
            line
            for line in reversed(lines)
            if re.search(r"^(error\b|[\w.]*(Error|Exception|Invalid\w+):)", line)
        ),
        None,
    )
    return re.sub(r"^\S*/", "", compiler or last or (lines or [f"exit status {ended.status}"])[-1])[:160]
