"""Scores the product against a folder of reference cases: python -m benchmarks.acceptance CASES [PART ...]."""

import argparse
import inspect
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from tests.support.engines import usable_engines

PARTS = ("pastes", "cells", "bisects", "reports", "backtraces", "nights")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--engine", action="append")
    parser.add_argument("--home", help="use this home, instead of an empty one")
    arguments = parser.parse_args()
    scores = {}
    with (
        tempfile.TemporaryDirectory() as scratch,
        usable_engines(arguments.home or scratch, arguments.engine) as engines,
    ):
        for part in arguments.parts:
            check = import_module(f"benchmarks.acceptance.{part}").check
            for engine in engines if "engine" in inspect.signature(check).parameters else [None]:
                title, started, results = f"{part} on {engine}" if engine else part, time.monotonic(), []
                for name, problem in check(arguments.cases.resolve(), *filter(None, [engine])):
                    results.append(problem is None)
                    print(
                        f"{'MISS' if problem else 'ok  '} {title}: {name}{f': {problem}' if problem else ''}",
                        flush=True,
                    )
                scores[title] = sum(results), len(results), time.monotonic() - started
    print()
    for title, (right, total, seconds) in scores.items():
        print(f"{title}: {right}/{total} in {seconds:.0f} s")
    return int(any(right < total for right, total, _ in scores.values()))


sys.exit(main())
