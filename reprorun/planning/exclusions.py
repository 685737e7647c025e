"""Names in a freeze that are not to be taken from the index."""

from fnmatch import fnmatchcase

from reprorun.model.report import Entry

_KINDS = {
    "it is for macOS only": "appnope appscript pyobjc pyobjc-* tensorflow-macos tensorflow-metal mlx-metal",
    "it is for Windows only": """
        pywin32 pywin32-ctypes pypiwin32 pywinpty wincertstore win-inet-pton win32-setctime win-unicode-console
        windows-curses comtypes pyreadline pyreadline3 twisted-iocpsupport wmi tensorflow-intel triton-windows
        winrt-* winsdk""",
    "it is conda's own tooling": """
        conda conda-build conda-content-trust conda-env conda-index conda-libmamba-solver conda-package-handling
        conda-package-streaming conda-repo-cli conda-token conda-verify conda-anaconda-* anaconda-* navigator-updater
        libmambapy mamba menuinst ruamel-yaml-conda clyent aext-*""",
    "it is a package of the reporter's Linux distribution": """
        apport apturl brlapi chrome-gnome-shell cloud-init command-not-found cupshelpers dbus-python distro-info
        ec2-hibinit-agent hibagent language-selector louis netplan pkg-resources python-apt python-debianbts
        reportbug screen-resolution-extra sos systemd-python ubuntu-* ufw unattended-upgrades usb-creator xkit
        dnf libdnf libcomps rpm selinux sepolicy setools""",
}
# The index has these too, so only a distribution's freeze loses them. Their wheels need its C libraries to build.
_WITH_A_DISTRIBUTION = ("pygobject", "pycairo", "pycups")
_DISTRIBUTION = "it is a package of the reporter's Linux distribution"
# Built against MKL by conda; the index's builds would drag in another BLAS than numpy's wheels use.
_CONDA_ONLY = ("mkl-fft", "mkl-random", "mkl-service")

_AMBIGUOUS = (
    "mamba",
    "distro-info",
    "dbus-python",
    "systemd-python",
    "sos",
    "louis",
    "rpm",
    "selinux",
    "xkit",
)

_NAMES = {name: reason for reason, names in _KINDS.items() for name in names.split() if "*" not in name}
_PATTERNS = {name: reason for reason, names in _KINDS.items() for name in names.split() if "*" in name}


def exclusion(name: str) -> str | None:
    return _NAMES.get(name) or next(
        (why for pattern, why in _PATTERNS.items() if fnmatchcase(name, pattern)), None
    )


def excluded(entries: tuple[Entry, ...]) -> dict[str, str]:
    """Why each of a freeze's entries that cannot belong in a cell is dropped."""
    reasons = {entry.name: reason for entry in entries if (reason := exclusion(entry.name))}
    # These are also the names of unrelated projects, so it takes a second sign.
    certain = {why for name, why in reasons.items() if name not in _AMBIGUOUS}
    conda_built = {entry.name for entry in entries if entry.origin == "conda"}
    reasons = {name: why for name, why in reasons.items() if why in certain or name in conda_built}
    from_distribution = any(why == _DISTRIBUTION and name != "pkg-resources" for name, why in reasons.items())
    for entry in entries:
        if entry.name in _WITH_A_DISTRIBUTION and from_distribution:
            reasons[entry.name] = _DISTRIBUTION
        elif entry.name in _CONDA_ONLY and entry.origin == "conda":
            reasons[entry.name] = "it belongs to conda's MKL build of numpy"
    return reasons
