"""The user's own index, proxy and certificates, and where their credentials may go."""

import os
import ssl
import subprocess
from pathlib import Path

import pytest

from reprorun.index.pages import version_of
from reprorun.index.settings import read_settings
from tests.support.programs import program

PASSWORD = "s3cret/canary"
QUOTED = "s3cret%2Fcanary"


def with_password(url):
    return url.replace("://", f"://user:{QUOTED}@")


@pytest.mark.parametrize("how", ["variable", "pip.conf", "uv.toml", "netrc"])
def test_an_index_that_needs_a_password(run_once, serve, monkeypatch, write, how):
    index = serve(password=PASSWORD, as_html=how == "pip.conf")
    index.wheel("private", "1.0", files={"private.py": f"# {index.url}"})
    settings = {
        "variable": {"PIP_INDEX_URL": with_password(index.url)},
        "pip.conf": {
            "PIP_CONFIG_FILE": write("pip.conf", f"[global]\nindex-url = {with_password(index.url)}")
        },
        "uv.toml": {
            "UV_CONFIG_FILE": write(
                "uv.toml", f'[[index]]\nname = "my-own"\nurl = "{index.url}"\ndefault = true'
            ),
            "UV_INDEX_MY_OWN_USERNAME": "user",
            "UV_INDEX_MY_OWN_PASSWORD": PASSWORD,
        },
        "netrc": {
            "PIP_INDEX_URL": index.url,
            "NETRC": write("netrc", f"machine 127.0.0.1 login user password {PASSWORD}"),
        },
    }
    for name, value in settings[how].items():
        monkeypatch.setenv(name, str(value))
    assert run_once("import private", "private==1.0").outcome == "pass"


def test_the_password_reaches_no_cell_build_result_or_record(cli, engine, serve, write, home):
    index = serve(password=PASSWORD)
    search = "import glob, os\nprint(os.environ, [open(p).read() for p in glob.glob('/proc/*/cmdline')])"
    index.sdist("private", "1.0", setup=f"{search}\nraise SystemExit(1)  # {index.url}")
    arguments = (
        "--freeze",
        write("pins.txt", "private==1.0"),
        "--py",
        "3.12",
        "--engine",
        engine,
        "--format",
        "json",
    )
    done = cli(
        "matrix", write("repro.py", search), *arguments, env={"PIP_INDEX_URL": with_password(index.url)}
    )
    assert "its build failed" in done.document["cells"][0]["drift"][0]["reason"]
    kept = [
        path
        for folder in ("logs", "locks", "builds", "projects")
        for path in Path(home, "cache", folder).rglob("*")
    ]
    assert "s3cret" not in done.stdout + done.stderr
    assert not [path for path in kept if path.is_file() and b"s3cret" in path.read_bytes()]


def test_a_wrong_password_is_a_setup_error_and_not_a_dropped_pin(run_once, serve, monkeypatch):
    index = serve(password="another")
    monkeypatch.setenv("PIP_INDEX_URL", with_password(index.url))
    reason = run_once("pass", "private==1.0").reason
    assert "401" in reason
    assert "s3cret" not in reason


def test_a_freezes_url_gets_no_credentials_even_on_the_users_own_server(run_once, serve, monkeypatch, write):
    index = serve()
    url = index.wheel("linked", "1.0")
    monkeypatch.setenv("PIP_INDEX_URL", with_password(index.url))
    monkeypatch.setenv("NETRC", str(write("netrc", "default login user password canary")))
    assert run_once("import linked", f"linked @ {url}", allow_urls=True).outcome == "pass"
    assert {authorization for path, authorization in index.requests if "/files/" in path} == {None}


def test_the_users_own_certificate_authority(run_once, serve, monkeypatch, tmp_path):
    run_once("pass")  # the interpreter comes from elsewhere, under the machine's own certificates
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [program("openssl"), *request.split(), "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    index = serve(tls=context)
    index.wheel("lib", "1.0")
    monkeypatch.setenv("PIP_INDEX_URL", index.url)
    assert "SSL_CERT_FILE" in run_once("import lib", "lib==1.0").reason
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert run_once("import lib", "lib==1.0").outcome == "pass"


def test_the_users_proxy(run_once, serve, monkeypatch):
    run_once("pass")
    proxy, behind = serve(), serve()
    proxy.wheel("lib", "1.0")
    monkeypatch.setenv("PIP_INDEX_URL", behind.url)
    monkeypatch.setenv("http_proxy", proxy.base.rpartition("/")[0])
    monkeypatch.setenv("no_proxy", "")
    assert run_once("import lib", "lib==1.0").outcome == "pass"
    assert (behind.requests, proxy.requests[0][0]) == ([], f"{behind.url}/lib/")


def test_a_folder_of_wheels_with_no_index(run_once, index, monkeypatch, tmp_path):
    index.wheel("lib", "1.0")
    for filename, data in index.files.items():
        (tmp_path / filename).write_bytes(data)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    assert run_once("import lib", "lib==1.0").outcome == "pass"
    assert index.requests == []


def test_variables_win_over_files(write):
    config = write(
        "pip.conf",
        "[global]\nindex-url = https://a.example.org/\nextra-index-url =\n  https://b.example.org/",
    )
    settings = read_settings(
        {"PIP_CONFIG_FILE": str(config), "UV_NO_CONFIG": "1", "PIP_INDEX_URL": "https://c.example.org/"}
    )
    assert (settings.default, settings.extra) == ("https://c.example.org/", ("https://b.example.org/",))


@pytest.mark.parametrize(
    ("name", "filename", "version"),
    [
        ("cffi", "cffi-1.0.2-2.tar.gz", "1.0.2-2"),
        ("python-dateutil", "python_dateutil-2.8.2-py2.py3-none-any.whl", "2.8.2"),
        ("zope-interface", "zope.interface-5.0.zip", "5.0"),
        ("cffi", "other-1.0.tar.gz", None),
        ("cffi", "cffi-1.0.win32.exe", None),
    ],
)
def test_a_files_version(name, filename, version):
    assert version_of(name, filename) == version


def test_two_indexes_on_one_server_keep_their_own_logins():
    env = {
        "PIP_INDEX_URL": "https://a:1@example.org/one/simple",
        "PIP_EXTRA_INDEX_URL": "https://b:2@example.org/two/simple",
    }
    settings = read_settings(env | {"PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1"})
    places = (
        "https://example.org/one/files/x.whl",
        "https://example.org/two/simple/x/",
        "https://example.com/one/",
    )
    assert [settings.login_for(url) for url in places] == [("a", "1"), ("b", "2"), None]


def test_uvs_flat_and_explicit_indexes(write):
    text = '[[index]]\nurl = "https://example.org/flat"\nformat = "flat"\n'
    text += '[[index]]\nurl = "https://example.org/own"\nexplicit = true\ndefault = true\n'
    settings = read_settings({"PIP_CONFIG_FILE": os.devnull, "UV_CONFIG_FILE": str(write("uv.toml", text))})
    assert (settings.default, settings.extra, settings.find_links) == ("", (), ("https://example.org/flat",))


def test_a_public_release_does_not_override_one_from_uvs_first_index(run_once, index, serve, monkeypatch):
    own = serve()
    own.wheel("lib", "1.0")
    index.wheel("lib", "9.0")
    monkeypatch.setenv("UV_INDEX", own.url)
    assert run_once("import lib").packages == {"lib": "1.0"}


def test_403_means_absent_only_from_a_bucket(run_once, index, serve, monkeypatch):
    index.wheel("lib", "1.0")
    extra = serve()
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", extra.url)
    extra.fault = lambda handler: not handler.answer(403, b"wrong token")
    assert "credentials" in run_once("import lib", "lib==1.0").reason
    extra.fault = lambda handler: not handler.answer(403, b"<Error><Code>AccessDenied</Code></Error>")
    assert run_once("import lib", "lib==1.0").outcome == "pass"
