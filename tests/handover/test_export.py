import os
import re
import shutil
import ssl
import subprocess
import sys
import tomllib
from pathlib import Path

import docker
import pytest

import reprorun
from reprorun.api.handing import export, export_script
from reprorun.errors import InputError
from reprorun.handover.privacy import is_public
from reprorun.index.settings import Settings, read_settings
from reprorun.model.lock import Package
from reprorun.verdict import signature, stacks
from tests.support.index import make_wheel

AWKWARD = {"QUOTED": "a \"b\" $c \\ 'é' #", "two.lines": "x\nRUN false", "EMPTY": ""}


@pytest.fixture
def record(any_engine, write):
    def record_run(script, freeze="", **options):
        options = {"py": "3.12", "engine": any_engine} | options
        frozen = [write("freezes/pins.txt", freeze)] if freeze else []
        return reprorun.matrix(write("repro.py", script), freeze=frozen, **options)

    return record_run


@pytest.fixture
def rebuild(docker_engine, tmp_path):
    """Exports a run's first cell, builds it as its README says, and gives the exit code and standard error."""
    client, images = docker.from_env(timeout=600), []

    def build_and_run(run):
        folder = tmp_path / "export"
        export(run.id, 1, folder)
        if bundle := read_settings().ca_bundle or ssl.get_default_verify_paths().cafile:
            shutil.copy(bundle, folder / "certs/proxy.crt")
        base = {"BASE": os.environ["REPRORUN_BASE_IMAGE"]} if "REPRORUN_BASE_IMAGE" in os.environ else {}
        network = os.environ.get("REPRORUN_DOCKER_NETWORK")
        try:
            image, _ = client.images.build(
                path=str(folder), buildargs=base, network_mode=network, forcerm=True
            )
        except docker.errors.BuildError as error:
            pytest.fail("".join(step.get("stream", "") for step in error.build_log)[-3000:])
        images.append(image.id)
        # With no limit on the stack, a deep recursion would pass.
        unlimited = [docker.types.Ulimit(name="stack", soft=-1, hard=-1)]
        container = client.containers.run(image, detach=True, network_mode="none", ulimits=unlimited)
        try:
            return container.wait()["StatusCode"], container.logs().decode()
        finally:
            container.remove(force=True)

    yield build_and_run
    for image in images:
        client.images.remove(image, noprune=True)
    client.close()


def signature_of(cell, log):
    if cell.outcome == "fail":
        return signature.of_exception(stacks.parse_traceback(stacks.last_traceback(log)), {})
    return signature.of_crash(cell.outcome, cell.signal, stacks.last_crash(log))


def test_the_image_aborts_as_the_cell_did(record, rebuild, index, monkeypatch, tmp_path):
    tool = {"files": {"tool.py": "import os\ndef main(): print('tool ran')\ndef fall(): os.abort()"}}
    index.sdist("tool", "1.0", scripts={"tool": "tool:main"}, **tool)
    index.wheel("old", "2.0", requires=["missing (>=3.) ; extra == 'x'"])
    script = f"""
        import os, resource, subprocess, sys, old, tool
        assert {AWKWARD!r}.items() <= dict(os.environ).items() and sys.argv[1:] == ["-x", "a b"]
        assert resource.getrlimit(resource.RLIMIT_STACK)[0] == 8 << 20
        open("written", "w"), print(sys.version), subprocess.run("tool")
        tool.fall()
    """
    run = record(script, "tool==1.0\nold==2.0", env=AWKWARD, args=["-x", "a b"])
    (cell,) = run.cells
    code, log = rebuild(run)
    assert (
        (code, signature_of(cell, log)) == (cell.exit_code, cell.signature) == (134, "abort (in tool:fall)")
    )
    assert all(line in log for line in cell.stdout.splitlines())  # the same build of Python


@pytest.mark.slow
@pytest.mark.parametrize(
    ("python", "freeze", "script"),
    [
        ("3.6", "jinja2==2.11.3\nmarkupsafe==2.0.1", "import jinja2; jinja2.Template('{{')"),
        ("3.10", "jinja2==2.11.3\nmarkupsafe==2.1.0", "import jinja2"),
        ("3.14t", "", "import os, sys; sys._is_gil_enabled() or os.kill(os.getpid(), 11)"),
        ("pypy3.9", "six==1.16.0", "import six; six.int2byte(300)"),
    ],
)
def test_public_packages_and_other_pythons(record, rebuild, python, freeze, script):
    run = record(script, freeze, py=python)
    (cell,) = run.cells
    code, log = rebuild(run)
    assert cell.failed
    assert (code, signature_of(cell, log)) == (cell.exit_code, cell.signature)


@pytest.mark.slow
def test_apt_packages_and_a_check(record, rebuild):
    script = "import shutil; missing = shutil.which('jq') is None"
    run = record(script, apt="jq", check="missing", engine="docker")
    assert rebuild(run) == (1, f"{run.cells[0].signature}\n")


def test_nothing_private_is_in_it(record, serve, monkeypatch, tmp_path, home):
    index = serve(password="hunter2")
    monkeypatch.setenv("PIP_INDEX_URL", index.url.replace("//", "//user:hunter2@"))
    index.wheel("inner", "1.0")
    name, data = make_wheel("mine", "2.0")
    (tmp_path / name).write_bytes(data)
    own = os.path.expanduser("~/data")
    env = {"HF_TOKEN": "hunter2", "PROXY": "http://u:hunter2@example.org", "MIRROR": index.url, "DATA": own}
    script = "import os; raise KeyError(os.environ['HF_TOKEN'])"
    run = record(script, "inner==1.0", env=env, args=[own], with_=str(tmp_path / name))
    (tmp_path / name).unlink()
    notices = []
    export(run.id, 1, tmp_path / "out", tell=notices.append)
    texts = [
        path.read_bytes().decode(errors="replace") for path in (tmp_path / "out").rglob("*") if path.is_file()
    ]
    texts.append(export_script(record(script, "inner==1.0", env=env, args=[own]).id, 1))
    for private in ("hunter2", "127.0.0.1", str(tmp_path), home, own):
        assert private not in "".join(texts)
    assert (tmp_path / "out/wheels" / name).read_bytes() == data
    assert "--env=HF_TOKEN" in (tmp_path / "out/README.md").read_text()
    assert "Left out as secret: HF_TOKEN, PROXY, MIRROR." in notices
    with pytest.raises(InputError, match="mine comes from this machine"):
        export_script(run.id, 1)


def test_only_the_public_indexs_files_count_as_public():
    url = f"https://files.example.org/packages/ab/cd/{'e' * 60}/a-1-py3-none-any.whl"
    package = Package("a", "1", "a-1-py3-none-any.whl", url, "f" * 64)
    assert is_public(package, Settings())
    assert not is_public(package, Settings(extra=("https://files.example.org/simple",)))
    assert not is_public(
        Package("a", "1", package.filename, "https://example.org/a.whl", "f" * 64), Settings()
    )


def test_nothing_is_overwritten(record, cli, write):
    run = record("pass")
    for target, kept in (("full", "full/notes"), ("mine.py", "mine.py"), ("file", "file")):
        path = write(kept, "mine")
        assert cli("export", run.id, 1, target).returncode == 2
        assert path.read_text() == "mine"


def metadata(script):
    (block,) = re.findall(r"(?m)^# /// script$\s((?:^#(?:| .*)$\s)+)^# ///$", script)
    return tomllib.loads(re.sub(r"(?m)^# ?", "", block))


def test_a_plain_script_gets_one_header(record, cli, index, tmp_path):
    index.wheel("top", "1.0", requires=["extra"])
    index.wheel("extra", "1.0")
    own = '# /// script\n# dependencies = ["top"]\n# ///\nfrom __future__ import annotations\nimport top\n'
    assert cli("export", record(own, without="extra").id, 2, "out.py").returncode == 0
    script = (tmp_path / "out.py").read_text()
    assert script.endswith("\n\nfrom __future__ import annotations\nimport top\n")
    assert metadata(script) == {
        "requires-python": "==3.12.*",
        "dependencies": ["top==1.0"],
        "tool": {"uv": {"override-dependencies": ["top==1.0", "extra; sys_platform == 'never'"]}},
    }


def test_a_script_carries_its_files_variables_arguments_and_check(record, write, tmp_path):
    (tmp_path / "data.bin").write_bytes(b"\xff\n\0")
    script = "import os, sys, helper\nprint(open('data.bin', 'rb').read(), os.environ['QUOTED'], sys.argv[1:])\nn = 1"
    files = [tmp_path / "data.bin", write("helper.py", "# /// script\n# ///\n")]
    run = record(script, file=files, env=AWKWARD, args=["a b"], check="n == 2")
    exported = write("elsewhere/out.py", export_script(run.id, 1))
    assert metadata(exported.read_text())["dependencies"] == []
    env = os.environ | {"TMPDIR": str(Path(exported).parent)}
    done = subprocess.run([sys.executable, exported], capture_output=True, text=True, env=env)
    assert (done.returncode, done.stdout) == (1, run.cells[0].stdout)
    assert done.stderr.strip() == run.cells[0].signature
