"""Starts the script's process."""

import _socket
import fcntl
import os
import signal
import struct
import termios

from reprorun.guest.layout import RUN, WORK
from reprorun.guest.supervisor import kernel, limits
from reprorun.guest.supervisor.wire import Job


def spawn(job: Job, stdio: tuple[int, int, int]) -> tuple[int, int | None, str]:
    """Returns the process id, its seccomp listener, and why it could not start, if it could not."""
    ours, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    pid = os.fork()
    if pid == 0:
        try:
            _become_script(job, stdio, theirs)
        except BaseException as error:
            theirs.send(f"{job['argv'][0]} could not be started: {error}".encode(errors="replace"))
        finally:
            os._exit(127)
    theirs.close()
    listener, problem = None, ""
    while True:  # until exec closes the other end
        data, rights, _, _ = ours.recvmsg(4096, _socket.CMSG_SPACE(4))
        if rights:
            (listener,) = struct.unpack("i", rights[0][2])
        elif data:
            problem = data.decode(errors="replace")
        else:
            return pid, listener, problem


def _become_script(job: Job, stdio: tuple[int, int, int], parent: _socket.socket) -> None:
    os.setsid()
    for target, fd in enumerate(stdio):
        os.dup2(fd, target)
    if job["terminal"]:
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    signal.set_wakeup_fd(-1)
    # Ignored and blocked signals outlive exec, and the runner may have been started under nohup.
    for number in range(1, 32):
        if number not in (signal.SIGKILL, signal.SIGSTOP):
            signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    kernel.set_traceable(True)
    limits.apply(polled=job["polled_memory"] is not None)
    os.chdir(WORK)
    os.mkdir(f"{RUN}/script-{os.getpid()}")  # how the probe tells the script from its children
    listener = kernel.confine()
    if listener is not None:
        parent.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener))])
    os.execvpe(job["argv"][0], job["argv"], job["env"])
