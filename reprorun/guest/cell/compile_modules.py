"""Compiles each source file named on standard input to the path beside it on its line. Runs no package code."""

import py_compile
import sys
import warnings
from typing import Any


def main() -> None:
    options: dict[str, Any] = {}
    if hasattr(py_compile, "PycInvalidationMode"):
        options["invalidation_mode"] = py_compile.PycInvalidationMode.CHECKED_HASH
    # Bytecode would hide a compile-time warning from every later run, so such a module stays uncompiled.
    warnings.simplefilter("error")
    for line in sys.stdin.buffer.read().decode().splitlines():
        source, target = line.split("\t")
        try:
            py_compile.compile(source, target, doraise=True, **options)
        except Exception:
            continue


if __name__ == "__main__":
    main()
