import os
import shutil

import pytest


@pytest.fixture
def tool():
    def find(name):
        path = shutil.which(name)
        if not path:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
        return path

    return find
