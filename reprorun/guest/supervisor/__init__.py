"""Process 1 of every cell. It runs on the store's own Python, so the cell's packages cannot affect it.

It reads one job and its files from standard input, runs it, and writes one report to standard output.
When its standard input closes it exits, and the kernel ends every other process of the cell.
"""

import json
import os
import signal

from reprorun.guest import frames
from reprorun.guest.entries import Lease, find_damage, read_summary
from reprorun.guest.layout import NOTES, STACKS
from reprorun.guest.supervisor import files, kernel
from reprorun.guest.supervisor.watch import Watch
from reprorun.guest.supervisor.wire import Job, receive, send

MAX_NOTES = 32 << 20  # before repeats are dropped
MAX_STACKS = 64 << 10


def main() -> None:
    # Process 1 gets only the signals that it handles, and nobody may trace it: the script cannot forge a report.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)  # whatever the engine left open
    if os.getuid() == 0:
        kernel.give_up_root()
    kernel.set_traceable(False)
    files.fill_empty_etc()
    try:
        send(frames.START, b"")
        job = json.loads(receive()[2])
        send(frames.MESSAGE, json.dumps(_supervise(job)).encode())
    except (EOFError, BrokenPipeError):
        os._exit(1)
    os._exit(0)


def _supervise(job: Job) -> dict[str, object]:
    lease = Lease()
    for entry in job["entries"]:
        lease.share(entry)
    try:
        given = files.receive_all()
    except OSError as error:
        return {"problem": f"its files could not be copied in ({error.strerror}); raise --memory"}
    environment = read_summary(job["environment"])
    if environment is None or environment["key"] != job["key"] or not all(map(read_summary, job["entries"])):
        return {"stale": True}
    report = Watch(job).run()
    report["notes"] = "\n".join(dict.fromkeys(files.read_text(NOTES, MAX_NOTES).splitlines()))[-(4 << 20) :]
    report["stacks"] = files.read_text(STACKS, MAX_STACKS)
    report["owners"] = environment["owners"]
    report["disk_full"] = files.any_disk_full()
    if report["status"] != 0:
        report["damaged"] = find_damage(job["environment"], environment)
    if job["keep"]:
        report["unkept"] = files.send_written(job["keep"], given)
    return report
