"""The runner's side of the supervisor: sends a job and its files, and reads the report."""

import contextlib
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Protocol

import msgspec

from reprorun.errors import SetupError
from reprorun.guest import frames
from reprorun.guest.layout import STORE
from reprorun.model.exit import Exit
from reprorun.sandbox.engine import Channel, Engine, Launch

Stage = Callable[[str], None]
Gate = Callable[[], contextlib.AbstractContextManager[object]]

# Beyond the script's own limit: for copying files, dumping stacks, and a machine under load.
_GRACE_SECONDS = 180


@dataclass(frozen=True)
class Toolkit:
    """The store entries that hold the supervisor's and the keeper's Python, and their code."""

    tools: str
    guest: str

    def command(self, module: str) -> tuple[str, ...]:
        start = f"import sys; sys.path.insert(0, '{STORE}/{self.guest}'); import {module} as m; m.main()"
        return f"{STORE}/{self.tools}/bin/python", "-ISc", start, self.tools, self.guest


class Terminal(Protocol):
    """The user's end of an interactive job."""

    size: tuple[int, int]  # columns, rows

    def attach(self, type_in: Callable[[bytes], None], resize: Callable[[int, int], None]) -> None:
        """Called once, when the sandbox is ready for input."""

    def show(self, data: bytes) -> None: ...


@dataclass(frozen=True)
class Job:
    argv: tuple[str, ...]
    env: Mapping[str, str]
    timeout: float
    memory: int
    files: Mapping[str, bytes | Path] = field(default_factory=dict)  # by path in the sandbox
    tools: tuple[str, ...] = ()  # further store entries, such as gdb
    network: bool = False
    apt: tuple[str, ...] = ()
    expect: str | None = None
    keep: tuple[str, Path] | None = None  # what is written under a sandbox folder goes to a host folder
    terminal: Terminal | None = None
    gpu: bool = False


@dataclass(frozen=True)
class Site:
    """Where in the store a job runs. The supervisor refuses when the environment no longer has this key."""

    key: str
    environment: str
    interpreter: str


def run_job(engine: Engine, toolkit: Toolkit, site: Site, job: Job, stage: Stage, gate: Gate) -> Exit:
    """The sandbox starts at once, and the job when `gate` lets it, so the next cell is ready as one ends."""
    with contextlib.ExitStack() as held:
        device = held.enter_context(engine.gpus.claim(stage)) if job.gpu else None
        job = replace(job, env=device.environment(job.env)) if device else job
        entries = (toolkit.tools, toolkit.guest, site.interpreter, site.environment, *job.tools)
        command = toolkit.command("reprorun.guest.supervisor")
        launch = Launch(
            command, entries=entries, memory=job.memory, network=job.network, apt=job.apt, device=device
        )
        channel = engine.start(launch)
        held.callback(channel.close)
        with gate():
            stage("running")
            ended = _converse(channel, job, site, entries, polled=not engine.capabilities.limits_memory)
    return replace(ended, gpu=device.gpu) if device else ended


def _converse(channel: Channel, job: Job, site: Site, entries: tuple[str, ...], *, polled: bool) -> Exit:
    watchdog = threading.Timer(min(job.timeout + _GRACE_SECONDS, threading.TIMEOUT_MAX), channel.stop)
    watchdog.daemon = True
    watchdog.start()
    greeted = False
    try:
        greeted = frames.receive(channel.receive)[0] == frames.START
        # A supervisor that gives up early has still left its report to read.
        with contextlib.suppress(ConnectionError):
            _send_job(channel, job, site, entries, polled=polled)
        return _read_report(channel, job)
    except (EOFError, ConnectionError):
        complaint = " ".join(channel.close().split())[-300:]
        if not greeted:
            return Exit(stale=True, problem=f"the sandbox did not start ({complaint}); run `reprorun doctor`")
        detail = f" ({complaint})" if complaint else ""
        return Exit(
            problem=f"the sandbox was killed from outside, or its engine stopped{detail}; run it again"
        )
    finally:
        watchdog.cancel()


def _send_job(channel: Channel, job: Job, site: Site, entries: tuple[str, ...], *, polled: bool) -> None:
    message = {
        "argv": job.argv,
        "env": job.env,
        "timeout": job.timeout,
        "polled_memory": job.memory if polled else None,
        "expect": job.expect,
        "keep": job.keep and job.keep[0],
        "terminal": job.terminal and job.terminal.size,
        "key": site.key,
        "environment": site.environment,
        "entries": entries,
    }
    channel.send(frames.pack(frames.MESSAGE, msgspec.json.encode(message)))
    for path, content in job.files.items():
        channel.send(frames.pack(frames.FILE, path.encode(errors="surrogateescape")))
        data = content.read_bytes() if isinstance(content, Path) else content
        for start in range(0, len(data), frames.CHUNK):
            channel.send(frames.pack(frames.DATA, data[start : start + frames.CHUNK]))
    channel.send(frames.pack(frames.START))
    if job.terminal:
        job.terminal.attach(
            lambda typed: channel.send(frames.pack(frames.TERMINAL, typed)),
            lambda columns, rows: channel.send(frames.pack(frames.RESIZE, b"%d %d" % (columns, rows))),
        )


def _read_report(channel: Channel, job: Job) -> Exit:
    kept: list[str] = []
    with contextlib.ExitStack() as open_file:
        file: BinaryIO | None = None
        while True:
            kind, _, payload = frames.receive(channel.receive)
            if kind == frames.MESSAGE:
                return replace(msgspec.json.decode(payload, type=Exit), kept=tuple(kept))
            if kind == frames.TERMINAL and job.terminal:
                job.terminal.show(payload)
            elif job.keep:
                try:
                    if kind == frames.FILE:
                        open_file.close()
                        kept.append(harmless_name(payload))
                        file = open_file.enter_context(create_kept(job.keep[1], kept[-1]))
                    elif file:
                        file.write(payload)
                except OSError as error:
                    raise SetupError(f"{job.keep[1]} could not be written: {error.strerror}") from None


def harmless_name(raw: bytes) -> str:
    """A kept file stays in its folder, and is not one that git or a shell would act on there."""
    name = "".join(c if c.isprintable() and c != "\\" else "_" for c in raw.decode(errors="replace"))
    parts = [part for part in PurePosixPath(name).parts if part != "/"]
    return "/".join(f"_{part}" if part.lower() in ("..", ".git") else part for part in parts)


def create_kept(folder: Path, name: str) -> BinaryIO:
    path = folder / name
    if not path.parent.resolve().is_relative_to(folder.resolve()):
        raise SetupError(f"{path.parent} is a link that leads out of the --keep folder; remove it")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    return path.open("xb")
