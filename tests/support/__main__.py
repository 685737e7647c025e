"""Runs a command with a Docker daemon and one home for all of pytest's workers: python -m tests.support pytest."""

import os
import subprocess
import sys
import tempfile

from tests.support.engines import usable_engines

with tempfile.TemporaryDirectory(prefix="reprorun-tests-") as scratch:
    home = os.environ.setdefault("REPRORUN_TEST_HOME", scratch)
    with usable_engines(home):
        status = subprocess.call([sys.executable, "-m", *sys.argv[1:]])
sys.exit(status)
