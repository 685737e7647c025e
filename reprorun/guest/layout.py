"""Where things are, as every sandbox sees them."""

STORE = "/opt/reprorun"
LEASES = f"{STORE}/leases"
WORK = "/work"
HOME = "/home/repro"
RUN = "/run/reprorun"
NOTES = f"{RUN}/notes"
STACKS = f"{RUN}/stacks"
SCRATCH = (WORK, HOME, "/tmp", "/var/tmp", "/dev/shm", RUN)

IMAGE_ETC = "/.etc"  # the images' copy of their /etc
NAME_FILES = {
    "hosts": "127.0.0.1 localhost reprorun\n::1 localhost\n",
    # slirp4netns answers here under --network. Without it, the kernel counts the attempt and sends nothing.
    "resolv.conf": "nameserver 10.0.2.3\n",
}

# Each store entry keeps our records in this folder. The entry is ready once it has a summary.
RECORDS = ".reprorun"
SUMMARY = f"{RECORDS}/summary.json"
MANIFEST = f"{RECORDS}/manifest.json"

PROBE = "_reprorun_probe"  # its module name in an environment
USER_ID = 1000
MAX_PROCESSES = 4096
STACK_DUMP_SIGNAL = 61  # a real-time signal, which scripts leave alone


def in_environment(path: str, site: str) -> str:
    """Packages keep their modules under `site/`, so that one copy serves every Python."""
    return site + path[4:] if path.startswith("site/") else path
