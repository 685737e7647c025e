"""What an environment is made of, and its names in the store."""

from dataclasses import dataclass
from functools import cached_property

from reprorun.home import digest
from reprorun.model.lock import Interpreter, Package, Prefix


def prefix_entry(prefix: Prefix) -> str:
    return f"prefixes/{prefix.name}"


def package_entry(wheel: Package) -> str:
    return f"packages/{wheel.name[:60]}-{wheel.sha256[:20] if wheel.sha256 else digest(wheel.url)}"


@dataclass(frozen=True)
class Contents:
    interpreter: Interpreter
    wheels: tuple[Package, ...] = ()
    tools: tuple[Prefix, ...] = ()  # mounted beside it, with their programs on the PATH

    @cached_property
    def packages(self) -> dict[str, Package]:
        return {package_entry(wheel): wheel for wheel in sorted(self.wheels, key=lambda wheel: wheel.name)}
