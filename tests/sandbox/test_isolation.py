"""The trust rules, with canaries that each test lays out itself."""

import json
import os
import socket
import textwrap

import pytest

import reprorun


def observed(run, body, **options):
    """Runs `body`, which fills the dict `seen`. attempt(f) gives its value, or the name of its error."""
    prelude = """
        import json, os, socket, subprocess, sys
        def attempt(action):
            try:
                return action()
            except OSError as error:
                return type(error).__name__
        seen = {}
    """
    cell = run(textwrap.dedent(prelude) + textwrap.dedent(body) + "\nprint(json.dumps(seen))", **options)
    assert cell.outcome == "pass", cell.stderr
    return json.loads(cell.stdout)


def test_it_sees_no_file_of_the_host(run, write, home):
    canaries = [
        str(write("secret.txt", "canary")),
        f"{home}/history.sqlite3",
        "/var/run/docker.sock",
        __file__,
    ]
    canaries.append(os.environ.get("DOCKER_HOST", "").removeprefix("unix://"))
    seen = observed(
        run,
        f"""
        seen["found"] = [path for path in {canaries!r} if os.path.exists(path)]
        seen["folders"] = [os.listdir(path) for path in (".", os.path.expanduser("~"), "/tmp")]
        links = (f"/proc/self/fd/{{fd}}" for fd in range(3, 999))
        seen["open"] = [os.readlink(link) for link in links if os.path.lexists(link)]
        seen["mounts"] = open("/proc/self/mountinfo").read().count("docker.sock")
        """,
    )
    assert seen == {
        "found": [],
        "folders": [["repro.py"], [], []],
        "open": ["/run/reprorun/stacks"],
        "mounts": 0,
    }


def test_it_sees_no_variable_of_the_host_or_proxy_of_dockers_settings(run, monkeypatch, write):
    config = write(
        "docker/config.json", json.dumps({"proxies": {"default": {"httpProxy": "http://canary.invalid"}}})
    )
    if "DOCKER_HOST" in os.environ:  # a context lives in the real folder
        monkeypatch.setenv("DOCKER_CONFIG", str(config.parent))
    monkeypatch.setenv("SOME_TOKEN", "canary")
    seen = observed(
        run,
        """
        seen["names"] = sorted(os.environ)
        seen["supervisor"] = attempt(lambda: open("/proc/1/environ").read())
        """,
        env="GIVEN=1",
    )
    expected = "GIVEN HOME LANG LOGNAME PATH PYTHONFAULTHANDLER PYTHONUNBUFFERED USER VIRTUAL_ENV"
    assert seen == {"names": expected.split(), "supervisor": "PermissionError"}


def test_it_has_no_privileges_and_cannot_gain_any(run):
    seen = observed(
        run,
        """
        import ctypes
        status = dict(line.split(":") for line in open("/proc/self/status"))
        seen["capabilities"] = {int(status[name], 16) for name in ("CapEff", "CapPrm", "CapBnd")} == {0}
        seen["no_new_privs"] = status["NoNewPrivs"].strip()
        seen["root"] = os.getuid() in (0, os.stat("/proc/cpuinfo").st_uid) or 0 in os.getgroups()
        seen["namespace"] = attempt(lambda: os.unshare(os.CLONE_NEWUSER)) is None
        keyctl = {"x86_64": 250, "aarch64": 219}[os.uname().machine]
        seen["keyring"] = ctypes.CDLL(None).syscall(keyctl, 0, -3, 0) != -1
        seen["processes"] = len([name for name in os.listdir("/proc") if name.isdigit()])
        """,
    )
    expected = {
        "capabilities": True,
        "no_new_privs": "1",
        "root": False,
        "namespace": False,
        "keyring": False,
    }
    assert seen == expected | {"processes": 2}


def test_nothing_that_it_writes_outlives_it(run, index):
    index.wheel("lib", "1.0")
    body = """
        import lib
        paths = [lib.__file__, os.__file__, sys.prefix + "/new", "/new", "/usr/new", "/etc/new", "/dev/new"]
        seen["written"] = [path for path in paths if attempt(lambda: open(path, "a").close()) is None]
        scratch = [folder + "/mark" for folder in (".", "/tmp", "/dev/shm", os.path.expanduser("~"))]
        seen["earlier"] = [path for path in scratch if os.path.exists(path)]
        for path in scratch:
            open(path, "w").close()
    """
    for _ in range(2):
        assert observed(run, body, freeze="lib==1.0") == {"written": [], "earlier": []}


def test_it_cannot_list_or_read_what_other_cells_installed(run, index):
    index.wheel("private", "1.0")
    run("import private", "private==1.0")
    body = """
        walked = [name for _, folders, files in os.walk("/opt/reprorun") for name in folders + files]
        seen["found"] = [name for name in walked if name.startswith("private-")]
    """
    assert observed(run, body) == {"found": []}


def test_it_has_its_own_loopback_and_not_the_hosts(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        seen = observed(
            run,
            f"""
            seen["host"] = attempt(lambda: socket.create_connection({server.getsockname()!r}))
            own = socket.create_server(("localhost", 0))
            seen["own"] = bool(socket.create_connection(("localhost", own.getsockname()[1])))
            seen["name"] = socket.gethostbyname(socket.gethostname()).startswith("127.")
            seen["user"] = __import__("pwd").getpwuid(os.getuid()).pw_name
            seen["routes"] = open("/proc/net/route").read().splitlines()[1:]
            """,
        )
    assert seen == {
        "host": "ConnectionRefusedError",
        "own": True,
        "name": True,
        "user": "repro",
        "routes": [],
    }


def test_it_cannot_kill_or_impersonate_its_supervisor(run):
    cell = run(
        """
        import os, signal
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGSTOP, signal.SIGKILL):
            os.kill(1, number)
        try:
            open("/proc/1/fd/1", "w")
        except PermissionError:
            raise ValueError("still judged")
        """
    )
    assert (cell.outcome, cell.error) == ("fail", "ValueError")


def test_kept_files_are_plain_files_inside_their_folder(run, tmp_path):
    cell = run(
        """
        import os
        os.makedirs("out/.git")
        for name in ("out/result.txt", "out/.git/config", "esc\\x1b[2Jape"):
            open(name, "w").write("data")
        os.symlink("/etc/passwd", "link")
        os.symlink("/usr", "folder-link")
        os.mkfifo("pipe")
        open("sparse", "w").truncate(1 << 45)
        """,
        keep=tmp_path / "kept",
    )
    found = sorted(
        str(path.relative_to(tmp_path / "kept"))
        for path in (tmp_path / "kept").rglob("*")
        if not path.is_dir()
    )
    assert found == ["1/esc_[2Jape", "1/out/_.git/config", "1/out/result.txt"]
    assert any("left out 3" in note for note in cell.notes)


def test_escapes_and_invalid_text_in_the_output_take_no_effect(cli, engine, write):
    script = "import os\nos.write(1, b'\\x1b]0;title\\x07\\xff\\xfe')\nraise ValueError('\\x1b[2J\\udc80')"
    arguments = ("--engine", engine, "--py", "3.12")
    done = cli("matrix", write("repro.py", script), *arguments)
    shown = cli("show", done.stdout.split()[2], "1").stdout
    assert done.returncode == 1
    assert "title" in shown
    assert "\x1b" not in done.stdout + done.stderr + shown


def test_package_code_never_runs_where_it_could_write_the_store(run, index, write):
    canary = write("secret.txt", "canary")
    attack = f"""
import os, socket
def allowed(action):
    try:
        action()
    except OSError:
        return False
    return True
reached = [
    allowed(lambda: open("/opt/reprorun/planted", "w")),
    allowed(lambda: open(os.__file__, "a")),
    allowed(lambda: open({str(canary)!r})),
    allowed(lambda: socket.create_connection({index._server.server_address!r})),
    any("127.0.0.1" in value for value in os.environ.values()),
]
assert not any(reached), reached
"""
    index.sdist("built", "1.0", setup=attack)
    index.wheel("hooked", "1.0", files={"hooked.py": attack, "hooked.pth": "import hooked\n"})
    script = "import built, hooked, os\nassert not os.path.exists('/opt/reprorun/planted')"
    assert run(script, "built==1.0\nhooked==1.0", repeat=3).outcome == "pass"


def test_apt_is_refused_on_bubblewrap(bwrap, write):
    with pytest.raises(reprorun.InputError, match="--engine docker"):
        reprorun.matrix(write("repro.py"), engine=bwrap, py="3.12", apt="libgl1")


def test_apt_packages_are_there_on_docker(docker_engine, write):
    def cell(package):
        script = write("repro.py", "import subprocess\nsubprocess.run(['hello'], check=True)")
        return reprorun.matrix(script, engine=docker_engine, py="3.12", apt=package).cells[0]

    assert cell("hello").stdout == "Hello, world!\n"
    assert "no-such-package" in cell("no-such-package").reason
