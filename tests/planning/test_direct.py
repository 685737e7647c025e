"""--with a folder, a wheel or a git URL."""

import functools
import os
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from reprorun.errors import InputError
from tests.support.index import make_wheel
from tests.support.programs import program

SCRIPT = "import gauge; print(gauge.STATE); assert gauge.STATE != 'broken'"
# In the tree, so that a build needs no index. Like setuptools, it leaves files in the project.
BACKEND = """
import os, zipfile
def build_wheel(folder, config_settings=None, metadata_directory=None):
    open("litter", "w").close()
    source = open("gauge.py").read()
    compile(source, "gauge.py", "exec")
    version = os.environ.get("SETUPTOOLS_SCM_PRETEND_VERSION", "2.0")
    name, info = f"gauge-{version}-py3-none-any.whl", f"gauge-{version}.dist-info"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("gauge.py", f"{source}\\nFILES = {sorted(os.listdir())}\\nBUILD = {os.urandom(8)}")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\\nName: gauge\\nVersion: {version}\\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(f"{info}/RECORD", "")
    return name
"""
EXTENSION = """
#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "core"};
PyMODINIT_FUNC PyInit_core(void) { return PyModule_Create(&module); }
"""
PROJECT = '[project]\nname = "gauge"\n[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'


def git(folder, *arguments):
    identity = ("-c", "user.name=x", "-c", "user.email=x@example.org", "-c", "commit.gpgsign=false")
    return subprocess.check_output([program("git"), "-C", folder, *identity, *arguments], text=True).strip()


def commit(folder, tag=None):
    git(folder, "init", "--quiet")
    git(folder, "add", ".")
    git(folder, "commit", "--quiet", "--message", "x")
    if tag:
        git(folder, "tag", tag)
    return git(folder, "rev-parse", "HEAD")[:12]


def state(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture
def checkout(write, index):
    index.wheel("gauge", "1.0", files={"gauge.py": "STATE = 'broken'"})
    write("my fork/backend.py", BACKEND)
    write("my fork/gauge.py", "STATE = 'fixed'")
    return write("my fork/pyproject.toml", PROJECT).parent


def test_a_checkout_runs_beside_the_reported_version_and_is_not_written_to(run, checkout):
    revision = commit(checkout, "v1.1")
    before = state(checkout)
    reported, fixed = run(SCRIPT, "gauge==1.0", with_=checkout)
    assert (reported.outcome, fixed.outcome, fixed.packages) == ("fail", "pass", {"gauge": "1.1"})
    assert fixed.notes == (f"gauge 1.1 was built from commit {revision}, with a clean tree.",)
    assert state(checkout) == before


def test_builds_are_cached_by_content(run_once, checkout):
    commit(checkout, "v1.1")
    build = functools.partial(run_once, "import gauge; print(gauge.STATE, gauge.BUILD)", with_=checkout)
    first = build()
    os.utime(checkout / "gauge.py", (1e9, 1e9))
    assert build().stdout == first.stdout
    (checkout / "gauge.py").write_text("STATE = 'edit!'")
    edited = build()
    assert edited.stdout.startswith("edit!")
    assert edited.notes[0].endswith("with uncommitted changes.")
    git(checkout, "checkout", "gauge.py")
    assert build().stdout == first.stdout


def test_new_files_are_built_but_not_ignored_or_hidden_ones(run_once, checkout):
    (checkout / ".gitignore").write_text("*.log")
    (checkout / "gone.py").touch()
    commit(checkout)
    (checkout / "gone.py").unlink()
    for name in ("new.py", "old.log", ".env"):
        (checkout / name).touch()
    files = run_once("import gauge; print(*gauge.FILES)", with_=checkout).stdout.split()
    assert "new.py" in files
    assert not {"old.log", ".env", "gone.py", ".git"} & set(files)


def test_a_failed_build_is_a_setup_error_and_spares_the_reported_cell(run_once, checkout):
    (checkout / "gauge.py").write_text("def")
    reported, broken = run_once(SCRIPT, "gauge==1.0", with_=checkout)
    assert (reported.outcome, broken.outcome) == ("fail", "setup-error")
    assert "SyntaxError" in broken.reason


def test_a_wheel_is_known_by_its_content(run_once, checkout, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dist").mkdir()
    for text in ("first", "second"):
        name, data = make_wheel("gauge", "1.0", {"gauge.py": f"STATE = {text!r}"})
        (tmp_path / "dist" / name).write_bytes(data)
        cells = run_once(SCRIPT, "gauge==1.0", with_=f"dist/{name}")
        assert [cell.stdout for cell in cells] == ["broken\n", f"{text}\n"]


def test_a_wheel_for_another_python(run_once, checkout, tmp_path):
    name, data = make_wheel("gauge", "1.0", tag="cp39-cp39-win_amd64")
    (tmp_path / name).write_bytes(data)
    cell = run_once(SCRIPT, with_=tmp_path / name)
    assert cell.outcome == "setup-error"
    assert "is not for Python 3.12" in cell.reason


def test_a_folder_that_is_no_project(run_once, write):
    with pytest.raises(InputError, match=r"no pyproject\.toml or setup\.py"):
        run_once(SCRIPT, with_=write("notes/a.txt").parent)


def test_two_checkouts_of_one_name_are_told_apart(run_once, checkout, tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        subprocess.run(["cp", "-r", checkout, tmp_path / folder / "gauge"], check=True)
    cells = run_once(SCRIPT, with_=[tmp_path / "a/gauge", tmp_path / "b/gauge"])
    assert [cell.variant["gauge"] for cell in cells] == ["a/gauge", "b/gauge"]


def test_git_branches_tags_commits_and_pull_requests(run_once, checkout):
    first = commit(checkout, "v1.1")
    git(checkout, "checkout", "--quiet", "-b", "fix/it")
    (checkout / "gauge.py").write_text("STATE = 'branch'")
    second = commit(checkout)
    git(checkout, "update-ref", "refs/pull/7/head", "HEAD")
    git(checkout, "checkout", "--quiet", "-")
    refs = ("v1.1", "fix/it", second, "refs/pull/7/head", "nowhere")
    *cells, missing = run_once(SCRIPT, with_=[f"gauge @ git+{checkout.as_uri()}@{ref}" for ref in refs])
    assert [cell.stdout for cell in cells] == ["fixed\n", *["branch\n"] * 3]
    assert first in cells[0].notes[0]
    assert cells[1].packages["gauge"].startswith("1.1+1.g")
    assert (missing.outcome, "nowhere" in missing.reason) == ("setup-error", True)
    assert str(checkout.parent) not in repr([cell.variant for cell in cells])


def test_git_over_http_keeps_its_password_to_itself(cli, any_engine, checkout, write, tmp_path):
    write("mono/README")
    checkout.rename(tmp_path / "mono/python")
    commit(tmp_path / "mono")
    git(tmp_path / "mono", "update-server-info")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "mono")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"gauge @ git+http://me:hunter2@127.0.0.1:{server.server_port}/.git#subdirectory=python"
        options = ("--py", "3.12", "--engine", any_engine, "--with", url, "--format", "markdown")
        done = cli("matrix", write("repro.py", SCRIPT), *options)
        server.shutdown()
    assert done.returncode == 0, done.stdout
    assert "hunter2" not in done.stdout + done.stderr


@pytest.mark.slow
def test_a_compiled_project_with_setuptools_scm(run, write):
    write(
        "fast/pyproject.toml",
        """
        [build-system]
        requires = ["setuptools", "setuptools-scm"]
        build-backend = "setuptools.build_meta"
        [project]
        name = "fast-gauge"
        dynamic = ["version"]
        dependencies = ["six"]
        [tool.setuptools]
        ext-modules = [{name = "fast.core", sources = ["core.c"]}]
        packages = ["fast"]
        [tool.setuptools_scm]
        version_file = "fast/_version.py"
        """,
    )
    write("fast/fast/__init__.py", "from fast._version import version")
    write("fast/fast/table.txt", "tracked data")
    folder = write("fast/core.c", EXTENSION).parent
    commit(folder, "v3.2.1")
    script = "import fast.core, six; print(fast.version, open(fast.__path__[0] + '/table.txt').read())"
    cell = run(script, "six==1.16.0", with_=folder)
    assert cell.stdout == "3.2.1 tracked data\n", cell.reason or cell.stderr


@pytest.mark.slow
def test_a_meson_project_with_versioneer(run, write, tmp_path):
    """As pandas is built."""
    write(
        "fast/pyproject.toml",
        """
        [build-system]
        requires = ["meson-python", "versioneer"]
        build-backend = "mesonpy"
        [project]
        name = "fast"
        dynamic = ["version"]
        [tool.versioneer]
        VCS = "git"
        versionfile_source = "_version.py"
        tag_prefix = "v"
        """,
    )
    write("fast/_version.py", 'git_refnames = "$Format:%d$"\ngit_full = "$Format:%H$"\n')
    write("fast/setup.py")
    write("fast/ask.py", "#!/usr/bin/env python3\nimport versioneer; print(versioneer.get_version())")
    write(
        "fast/meson.build",
        """
        project('fast', 'c', version: run_command('ask.py', check: true).stdout().strip())
        import('python').find_installation(pure: false).extension_module('core', 'core.c', install: true)
        """,
    )
    commit(write("fast/core.c", EXTENSION).parent, "v3.2.1")
    cell = run("import core", with_=tmp_path / "fast")
    assert (cell.outcome, cell.packages) == ("pass", {"fast": "3.2.1"}), cell.reason
