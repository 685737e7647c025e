"""Finds a bubblewrap that works here, or says how to get one."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

from reprorun import conda
from reprorun.errors import SetupError
from reprorun.guest.layout import USER_ID
from reprorun.home import Home, digest
from reprorun.sandbox.bwrap import mounts, unprivileged

_RECHECK_SECONDS = 3600


def find_bwrap(home: Home) -> str:
    """Prefers the system's, since Ubuntu's AppArmor allows user namespaces by the binary's path."""
    system = shutil.which("bwrap")
    key = digest(system, os.getuid(), os.readlink("/proc/self/ns/user"), _read("kernel/random/boot_id"))
    known = home.recall("bwrap", key, str, _RECHECK_SECONDS)
    if known and os.path.exists(known):
        return known
    path, complaint = system or "", _try(system) if system else ""
    # Before 0.8 it has no --disable-userns, and Ubuntu's profile for it keeps root's cells from changing user.
    if not system or "Unknown option" in complaint or "chown" in complaint:
        path = str(conda.host_program(home, "bubblewrap >=0.8", "bwrap"))
        complaint = _try(path)
    if complaint:
        raise SetupError(f"bubblewrap cannot start a sandbox ({complaint}): {advice(path)}")
    home.remember("bwrap", key, path)
    return path


def _try(bwrap: str) -> str:
    """Starts a sandbox as this user's cells will be started. Returns its complaint, if it has one."""
    command = [bwrap, *mounts.NAMESPACES, *mounts.system(), "--size", "4096", "--tmpfs", "/tmp"]
    with contextlib.ExitStack() as cleanup:
        try:
            fds = [unprivileged.open_namespace()] if unprivileged.is_needed() else []
            for fd in fds:
                cleanup.callback(os.close, fd)
            command += unprivileged.arguments(fds[0]) if fds else mounts.OWN_USERS
            command += ["/bin/chown", str(USER_ID), "/tmp"]
            done = subprocess.run(
                command, capture_output=True, text=True, env={}, input="", pass_fds=fds, check=False
            )
        except OSError as error:
            return str(error)
    return (" ".join(done.stderr.split()) or f"exit status {done.returncode}") if done.returncode else ""


def _read(setting: str, sysctl: Path = Path("/proc/sys")) -> str:
    try:
        return (sysctl / setting).read_text().strip()
    except OSError:
        return ""


def advice(bwrap: str, sysctl: Path = Path("/proc/sys")) -> str:
    if _read("kernel/apparmor_restrict_unprivileged_userns", sysctl) == "1":
        profile = f'abi <abi/4.0>, profile reprorun-bwrap "{bwrap}" flags=(unconfined) {{ userns, }}'
        return (
            "AppArmor blocks user namespaces. Allow them for this one program with "
            f"`echo '{profile}' | sudo tee /etc/apparmor.d/reprorun-bwrap "
            "&& sudo apparmor_parser -r /etc/apparmor.d/reprorun-bwrap`"
        )
    for setting, value in (("kernel/unprivileged_userns_clone", 1), ("user/max_user_namespaces", 15000)):
        if _read(setting, sysctl) == "0":
            return f"user namespaces are off. Turn them on with `sudo sysctl {setting.replace('/', '.')}={value}`"
    return (
        "this system refuses user namespaces, as most containers do. Run reprorun on the host, or use Docker"
    )
