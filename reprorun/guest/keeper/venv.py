"""A virtual environment made of hard links to unpacked packages."""

import contextlib
import os

from reprorun.guest.entries import Summary, read_record, read_summary
from reprorun.guest.keeper.packages import SHEBANG
from reprorun.guest.keeper.session import StoreError, write_record
from reprorun.guest.layout import MANIFEST, RECORDS, STORE, SUMMARY, in_environment


def bytecode_path(source: str, cache_tag: str) -> str:
    folder, name = os.path.split(source)
    return f"{folder}/__pycache__/{name[:-3]}.{cache_tag}.pyc"


def compiled_list(package: str, cache_tag: str) -> str:
    """Names the package's modules that have bytecode for one kind of Python."""
    return f"{STORE}/{package}/{RECORDS}/compiled-{cache_tag}"


def owners_of(path: str, packages: dict[str, Summary]) -> list[str]:
    """The packages that hold a file, in the order in which they are installed."""
    root = path.split("/")[1] if path.startswith("site/") else None
    return [
        package
        for package, summary in packages.items()
        if (root is None or root in summary["roots"]) and os.path.isfile(f"{STORE}/{package}/{path}")
    ]


class Venv:
    def __init__(self, entry: str, interpreter: str, current: Summary | None) -> None:
        python = read_summary(interpreter) or {}
        self._root, self._interpreter = f"{STORE}/{entry}", interpreter
        self._site: str = python["site"]
        self._cache_tag: str = python["cache_tag"]
        self._current = current
        self._shared: set[str] = set(current["shared"]) if current else set()
        self._unsettled: set[str] = set()

    def become(self, key: str, wanted: dict[str, Summary]) -> None:
        """The summary goes first and comes last, so an interrupted change is never taken for ready."""
        present = self._current["packages"] if self._current else {}
        if self._current:
            os.remove(f"{self._root}/{SUMMARY}")
        else:
            self._create()
        for package in present.keys() - wanted.keys():
            self._remove(package)
        for package in wanted.keys() - present.keys():
            self._add(package, wanted[package])
        for path in self._unsettled:
            self._settle(path, wanted)
        owners: dict[str, list[str]] = {}
        for summary in wanted.values():
            for root in summary["roots"] if summary["name"] else ():
                owners.setdefault(root, []).append(summary["name"])
        record = {
            "key": key,
            "interpreter": self._interpreter,
            "site": self._site,
            "packages": {package: summary["files"] for package, summary in wanted.items()},
            "shared": sorted(self._shared),
            "owners": owners,
        }
        write_record(f"{self._root}/{SUMMARY}", record)

    def _create(self) -> None:
        for folder in (RECORDS, "bin", self._site):
            os.makedirs(f"{self._root}/{folder}")
        base = f"{STORE}/{self._interpreter}/bin"
        real_name = os.path.basename(os.path.realpath(f"{base}/python"))
        for name in {"python", "python3", real_name}:
            os.symlink(f"{base}/python", f"{self._root}/bin/{name}")
        with open(f"{self._root}/pyvenv.cfg", "w") as file:
            file.write(f"home = {base}\ninclude-system-site-packages = false\n")

    def _target(self, path: str) -> str:
        return f"{self._root}/{in_environment(path, self._site)}"

    def _record(self, package: str) -> str:
        return f"{self._root}/{RECORDS}/{os.path.basename(package)}"

    def _paths(self, package: str) -> tuple[list[str], list[str]]:
        manifest, summary = (
            read_record(self._record(package)),
            read_record(f"{self._record(package)}.summary"),
        )
        if manifest is None or summary is None:
            raise StoreError(f"{package} is damaged; `reprorun cache clear` empties the store")
        return list(manifest["files"]), summary["scripts"]

    def _add(self, package: str, summary: Summary) -> None:
        # The environment keeps its own links to these, so it can still drop a package that was pruned.
        os.link(f"{STORE}/{package}/{MANIFEST}", self._record(package))
        os.link(f"{STORE}/{package}/{SUMMARY}", f"{self._record(package)}.summary")
        files, scripts = self._paths(package)
        bytecode = []
        with contextlib.suppress(FileNotFoundError), open(compiled_list(package, self._cache_tag)) as file:
            bytecode = [bytecode_path(source, self._cache_tag) for source in set(file.read().splitlines())]
        for folder in sorted({os.path.dirname(path) for path in files + scripts + bytecode}):
            with contextlib.suppress(FileExistsError, NotADirectoryError):
                os.makedirs(self._target(f"{folder}/"))
        for path in files + scripts:
            try:
                self._place(package, path, script=path in summary["scripts"])
            except (FileExistsError, NotADirectoryError):
                self._shared.add(path)
                self._unsettled.add(path)
            except FileNotFoundError:
                continue  # damage, which the supervisor reports if the script fails
        for path in bytecode:
            with contextlib.suppress(OSError):
                self._place(package, path, script=False)

    def _place(self, package: str, path: str, *, script: bool) -> None:
        source, target = f"{STORE}/{package}/{path}", self._target(path)
        if not script:
            os.link(source, target)
            return
        with open(source, "rb") as original, open(target, "xb") as copy:
            copy.write(f"#!{self._root}/bin/python".encode() + original.read().removeprefix(SHEBANG))
        os.chmod(target, 0o755)

    def _remove(self, package: str) -> None:
        files, scripts = self._paths(package)
        self._unsettled |= self._shared.intersection(files + scripts)
        folders = set()
        for path in files + scripts:
            self._unlink(path)
            while (path := os.path.dirname(path)) not in ("", "site") and path not in folders:
                folders |= {path, f"{path}/__pycache__"}
        # An empty folder would still import, as a namespace package.
        for folder in sorted(folders, key=len, reverse=True):
            with contextlib.suppress(OSError):
                os.rmdir(self._target(folder))
        os.remove(self._record(package))
        os.remove(f"{self._record(package)}.summary")

    def _unlink(self, path: str) -> None:
        for each in (path, bytecode_path(path, self._cache_tag)) if path.endswith(".py") else (path,):
            with contextlib.suppress(FileNotFoundError, IsADirectoryError, NotADirectoryError):
                os.remove(self._target(each))

    def _settle(self, path: str, wanted: dict[str, Summary]) -> None:
        """Gives a file that several wheels hold to the last of them, whatever the order of changes was."""
        self._unlink(path)
        for package in owners_of(path, wanted)[-1:]:
            with contextlib.suppress(FileExistsError, NotADirectoryError):  # a file where a folder is
                os.makedirs(os.path.dirname(self._target(path)), exist_ok=True)
                self._place(package, path, script=path in wanted[package]["scripts"])
