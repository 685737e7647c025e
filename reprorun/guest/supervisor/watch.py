"""Runs the script to its end, its deadline or its memory limit."""

import fcntl
import os
import select
import signal
import struct
import termios
import time

from reprorun.guest import frames
from reprorun.guest.layout import MAX_PROCESSES, STACK_DUMP_SIGNAL, STACKS
from reprorun.guest.supervisor import kernel, limits
from reprorun.guest.supervisor.output import Output
from reprorun.guest.supervisor.spawn import spawn
from reprorun.guest.supervisor.wire import Job, receive, send

_POLL_SECONDS = 0.02
_MAX_STACK_DUMPS = 8


class Watch:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._outputs: dict[int, Output] = {}
        self._terminal: int | None = None
        self._typed = b""
        self._poller = select.poll()
        self._status: int | None = None
        self._self_signalled = False

    def run(self) -> dict[str, object]:
        self._wakeup, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        stdout, stderr = Output(self._job["expect"]), Output(self._job["expect"])
        stdio = self._open_terminal() if self._job["terminal"] else self._open_pipes(stdout, stderr)
        started = time.monotonic()
        self._pid, self._listener, problem = spawn(self._job, stdio)
        for fd in set(stdio):
            os.close(fd)
        for source in (0, self._wakeup, self._listener, self._terminal, *self._outputs):
            if source is not None:
                self._poller.register(source, select.POLLIN)
        stopped = self._wait(started + self._job["timeout"])
        seconds = time.monotonic() - started
        if stopped == "timeout":
            self._dump_stacks()
        self._end_everything()
        return {
            "problem": problem,
            "status": self._status,
            "stopped": stopped,
            "seconds": seconds,
            # With no cgroup of its own, any counters that it can see are somebody else's.
            "kernel_kill": None if self._job["polled_memory"] else limits.kernel_kill(),
            "self_signalled": self._self_signalled if self._listener is not None else None,
            "hit_process_limit": stopped == "processes" or limits.hit_process_limit(),
            "tried_network": limits.tried_network(),
            "stdout": stdout.report(),
            "stderr": stderr.report(),
        }

    def _open_pipes(self, *outputs: Output) -> tuple[int, int, int]:
        ends = []
        for output in outputs:
            ours, theirs = os.pipe()
            self._outputs[ours] = output
            ends.append(theirs)
        return os.open(os.devnull, os.O_RDONLY), ends[0], ends[1]

    def _open_terminal(self) -> tuple[int, int, int]:
        self._terminal, theirs = os.openpty()
        os.set_blocking(self._terminal, False)
        self._resize(self._terminal, *self._job["terminal"])
        return theirs, theirs, theirs

    @staticmethod
    def _resize(terminal: int, columns: int, rows: int) -> None:
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def _wait(self, deadline: float) -> str | None:
        """Returns the limit at which we stopped the script, or None when it ended by itself."""
        memory, next_poll = self._job["polled_memory"], 0.0
        while self._status is None:
            now = time.monotonic()
            if now >= deadline:
                self._reap()
                return "timeout" if self._status is None else None
            if memory is not None and now >= next_poll:
                pids = limits.processes()
                if len(pids) > MAX_PROCESSES:  # root ignores RLIMIT_NPROC
                    return "processes"
                if limits.over_memory(pids, memory):
                    return "memory"
                next_poll = now + max(_POLL_SECONDS, 4 * (time.monotonic() - now))
            self._serve(min(deadline - now, _POLL_SECONDS if memory or self._typed else 60))
        return None

    def _serve(self, seconds: float) -> None:
        for fd, events in self._poller.poll(seconds * 1000):
            if fd == 0:
                self._hear_runner()
            elif fd == self._wakeup:
                os.read(fd, 4096)
                self._reap()
            elif fd == self._listener and events & select.POLLIN:
                self._self_signalled = True
                kernel.let_signal_through(fd)
            elif fd == self._terminal and not events & select.POLLHUP:
                self._relay(fd)  # Ctrl-C may have discarded what there was to read
            elif fd == self._listener or not self._relay(fd):
                self._poller.unregister(fd)
        if self._typed and self._terminal is not None and select.select([], [self._terminal], [], 0)[1]:
            self._typed = self._typed[os.write(self._terminal, self._typed) :]

    def _hear_runner(self) -> None:
        kind, _, payload = receive()
        if kind == frames.TERMINAL:
            self._typed += payload
        elif kind == frames.RESIZE and self._terminal is not None:
            self._resize(self._terminal, *map(int, payload.split()))

    def _relay(self, fd: int) -> bool:
        try:
            data = os.read(fd, frames.CHUNK)
        except OSError:  # how a terminal says that its other end is closed
            return False
        if fd == self._terminal:
            send(frames.TERMINAL, data)
        else:
            self._outputs[fd].add(data)
        return bool(data)

    def _reap(self, options: int = os.WNOHANG) -> None:
        try:
            while (ended := os.waitpid(-1, options))[0]:
                if ended[0] == self._pid and self._status is None:
                    self._status = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            pass

    def _dump_stacks(self) -> None:
        """Has each Python process write where its threads stand. One at a time, as they share a file."""
        pids = [pid for pid in sorted(limits.processes()) if limits.handles(pid, STACK_DUMP_SIGNAL)]
        for pid in pids[:_MAX_STACK_DUMPS]:
            try:
                fd = os.open(STACKS, os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK | os.O_NOFOLLOW)
                os.write(fd, b"Script:\n" if pid == self._pid else b"\nChild process:\n")
                before = size = os.fstat(fd).st_size
                os.kill(pid, STACK_DUMP_SIGNAL)
            except OSError:
                continue
            for _ in range(50):
                time.sleep(0.02)
                previous, size = size, os.fstat(fd).st_size
                if before < previous == size:
                    break

    def _end_everything(self) -> None:
        try:
            os.kill(-1, signal.SIGKILL)
        except ProcessLookupError:
            pass
        else:
            self._reap(0)
        self._reap()
        for fd in (*self._outputs, self._terminal):
            if fd is not None:
                os.set_blocking(fd, False)
                while self._relay(fd):
                    pass
