"""The cell's limits: setting them, and telling which of them it ran into."""

import os
import re
import resource

from reprorun.guest.layout import MAX_PROCESSES, SCRATCH

_PAGE = resource.getpagesize()
_CGROUP = "/sys/fs/cgroup"


def apply(*, polled: bool) -> None:
    """Gives the script a desktop's usual limits, whatever the engine was started with."""
    _set(resource.RLIMIT_STACK, 8 << 20)
    _set(resource.RLIMIT_NOFILE, 8192)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if polled:
        count = _set(resource.RLIMIT_NPROC, MAX_PROCESSES)
        resource.setrlimit(resource.RLIMIT_NPROC, (count, count))
    os.umask(0o022)
    # The kernel should kill the script, not its supervisor.
    with open("/proc/self/oom_score_adj", "w") as file:
        file.write("1000")


def _set(which: int, wanted: int) -> int:
    hard = resource.getrlimit(which)[1]
    soft = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    resource.setrlimit(which, (soft, hard))
    return soft


def _read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def _counters(*paths: str) -> dict[str, int]:
    rows = (line.split() for path in paths for line in _read(path).splitlines())
    return {row[0].rstrip(":"): int(row[1]) for row in rows if len(row) > 1 and row[1].isdigit()}


def kernel_kill() -> str | None:
    """Whether the kernel killed a process for memory: "limit" for the cell's own limit, "host" for the host's."""
    counters = _counters(f"{_CGROUP}/memory.events", f"{_CGROUP}/memory/memory.oom_control")
    if not counters.get("oom_kill"):
        return None
    if "oom" in counters:
        return "limit" if counters["oom"] else "host"
    peak, limit = (int(_read(f"{_CGROUP}/memory/memory.{n}_in_bytes")) for n in ("max_usage", "limit"))
    return "limit" if peak > 0.95 * limit else "host"


def hit_process_limit() -> bool:
    refused = _counters(f"{_CGROUP}/pids.events", f"{_CGROUP}/pids/pids.events").get("max", 0)
    # Process numbers are handed out in order, so the last one counts all that were ever started.
    return bool(refused) or (not os.path.exists(_CGROUP) and _last_pid() >= MAX_PROCESSES - 16)


def _last_pid() -> int:
    return int(_read("/proc/sys/kernel/ns_last_pid") or 0)


def tried_network() -> bool | None:
    """Whether anything, a name look-up included, tried to reach an address outside the cell."""
    rows = [line.split() for line in _read("/proc/net/snmp").splitlines() if line.startswith("Ip:")]
    # With no name server outside, a look-up leaves no trace.
    servers = re.findall(r"(?m)^nameserver\s+(?!127\.|::1)", _read("/etc/resolv.conf"))
    unrouted = dict(zip(*rows, strict=False)).get("OutNoRoutes", "0") != "0"
    if unrouted or _counters("/proc/net/snmp6").get("Ip6OutNoRoutes"):
        return True
    return False if rows and servers else None


def processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"]


def handles(pid: int, signal_number: int) -> bool:
    mask = _read(f"/proc/{pid}/status").partition("SigCgt:")[2].split()
    return bool(mask and int(mask[0], 16) >> (signal_number - 1) & 1)


def over_memory(pids: list[int], limit: int) -> bool:
    """Stands in for a cgroup. Summed RSS is cheap but counts forks many times, so PSS has the last word."""
    files = sum((disk.f_blocks - disk.f_bfree) * disk.f_frsize for disk in map(os.statvfs, SCRATCH))
    resident = {pid: int((_read(f"/proc/{pid}/statm") or "0 0").split()[1]) * _PAGE for pid in pids}
    if files + sum(resident.values()) <= limit:
        return False
    private = shared = 0
    for pid, size in resident.items():
        kilobytes = _counters(f"/proc/{pid}/smaps_rollup")
        if kilobytes:
            private += 1024 * kilobytes.get("Pss_Anon", kilobytes["Pss"])
            shared += 1024 * kilobytes.get("Pss_Shmem", 0)
        elif _read(f"/proc/{pid}/statm").split()[1:2] not in ([], ["0"]):
            private += size  # a live process that hides its maps
    return private + max(shared, files) > limit
