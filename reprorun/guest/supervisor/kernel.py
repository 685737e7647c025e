"""The system calls that Python has no words for: tracing, and the script's seccomp filter."""

import ctypes
import errno
import fcntl
import os
import signal
import struct

from reprorun.guest.layout import SCRATCH, USER_ID

_libc = ctypes.CDLL(None, use_errno=True)

# Numbers from the kernel's unistd.h and audit.h.
_ARCHITECTURES = {
    "x86_64": {"audit": 0xC000003E, "seccomp": 317, "kill": 62, "tgkill": 234, "clone": 56, "unshare": 272},
    "aarch64": {"audit": 0xC00000B7, "seccomp": 277, "kill": 129, "tgkill": 131, "clone": 220, "unshare": 97},
}
# add_key, request_key, keyctl, bpf, perf_event_open, userfaultfd and syslog. No namespace separates these from
# the host, where the user's keyring may hold tickets. Docker's own profile refuses them too.
_REFUSED = {"x86_64": (248, 249, 250, 321, 298, 323, 103), "aarch64": (217, 218, 219, 280, 241, 282, 116)}
_X32_CALLS = 0x40000000
_CLONE3, _NEW_USER_NAMESPACE = 435, 0x10000000

_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _JUMP_IF_SET, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_CALL, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_ALLOW, _NOTIFY, _REFUSE = 0x7FFF0000, 0x7FC00000, 0x00050000 | errno.EPERM
_UNKNOWN = 0x00050000 | errno.ENOSYS
_SPEC_ALLOW, _NEW_LISTENER = 4, 8
_RECEIVE, _ANSWER = 0xC0502100, 0xC0182101

# A wait status does not say who sent these, so the filter reports when the cell sends one to its own script.
TERMINATING = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)

_Step = tuple[int, int, int, int]


def give_up_root() -> None:
    """Under a root runner, bubblewrap starts us as root, with just the capabilities that it takes to stop."""
    for folder in SCRATCH:
        os.chown(folder, USER_ID, USER_ID)
    for capability in range(64):
        _libc.prctl(24, capability, 0, 0, 0)  # PR_CAPBSET_DROP
    os.setgroups([])
    os.setresgid(USER_ID, USER_ID, USER_ID)
    os.setresuid(USER_ID, USER_ID, USER_ID)


def set_traceable(traceable: bool) -> None:
    _libc.prctl(4, int(traceable), 0, 0, 0)  # PR_SET_DUMPABLE


def _answer_if(values: tuple[int, ...], action: int) -> list[_Step]:
    return [step for value in values for step in ((_JUMP_IF_EQUAL, 0, 1, value), (_RETURN, 0, 0, action))]


def _notify_of(call: int, target: int, signal_argument: int) -> list[_Step]:
    on_target = [(_LOAD, 0, 0, _ARGUMENTS + 8 * signal_argument), *_answer_if(TERMINATING, _NOTIFY)]
    on_call = [
        (_LOAD, 0, 0, _ARGUMENTS),
        (_JUMP_IF_EQUAL, 0, len(on_target), target & 0xFFFFFFFF),
        *on_target,
    ]
    return [(_LOAD, 0, 0, _CALL), (_JUMP_IF_EQUAL, 0, len(on_call), call), *on_call]


def _refuse_user_namespaces(clone: int, unshare: int) -> list[_Step]:
    """Podman's own profile allows them. A filter cannot read clone3's flags, and glibc falls back to clone."""
    return [
        *_answer_if((_CLONE3,), _UNKNOWN),
        (_JUMP_IF_EQUAL, 1, 0, clone),
        (_JUMP_IF_EQUAL, 0, 3, unshare),
        (_LOAD, 0, 0, _ARGUMENTS),
        (_JUMP_IF_SET, 0, 1, _NEW_USER_NAMESPACE),
        (_RETURN, 0, 0, _REFUSE),
    ]


def _load_filter(steps: list[_Step], flags: int) -> int:
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    result: int = _libc.syscall(_ARCHITECTURES[os.uname().machine]["seccomp"], 1, flags, program)
    return result


def confine() -> int | None:
    """Filters this process's system calls. Returns the listener for its self-sent signals, where there is one."""
    machine, pid = os.uname().machine, os.getpid()
    calls = _ARCHITECTURES[machine]
    refusals = [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_JUMP_IF_EQUAL, 1, 0, calls["audit"]),
        (_RETURN, 0, 0, _REFUSE),
        (_LOAD, 0, 0, _CALL),
        (_JUMP_IF_AT_LEAST, 0, 1, _X32_CALLS),
        (_RETURN, 0, 0, _REFUSE),
        *_answer_if(_REFUSED[machine], _REFUSE),
        *_refuse_user_namespaces(calls["clone"], calls["unshare"]),
    ]
    notices = [step for target in (pid, 0, -pid) for step in _notify_of(calls["kill"], target, 1)]
    notices += _notify_of(calls["tgkill"], pid, 2)
    allow = [(_RETURN, 0, 0, _ALLOW)]
    _libc.prctl(38, 1, 0, 0, 0)  # PR_SET_NO_NEW_PRIVS
    # Before Linux 5.5 a listener cannot let the call go on.
    if tuple(int(part) for part in os.uname().release.split("-")[0].split(".")[:2]) >= (5, 5):
        listener = _load_filter(refusals + notices + allow, _SPEC_ALLOW | _NEW_LISTENER)
        if listener >= 0:
            return listener
    if _load_filter(refusals + allow, 0) < 0:
        raise OSError(ctypes.get_errno(), "this kernel has no seccomp filters")
    return None


def let_signal_through(listener: int) -> None:
    notice = bytearray(80)
    try:
        fcntl.ioctl(listener, _RECEIVE, notice)
        fcntl.ioctl(listener, _ANSWER, bytes(notice[:8]) + struct.pack("qiI", 0, 0, 1))
    except FileNotFoundError:
        pass  # the sender is already gone
