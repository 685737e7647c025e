"""Programs of the machine that some tests call."""

import os
import shutil

import pytest


def program(name):
    """Its path. Without it the test is skipped, except in CI, which must install it."""
    if path := shutil.which(name):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
