"""Against local servers that answer as GitHub's REST API documents."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from reprorun.errors import InputError, OutageError
from reprorun.sources import load_report, load_repro
from reprorun.sources.github import parse_issue_url

ISSUE = "/api/v3/repos/o/r/issues/7"
BODY = "```python\r\nimport six\r\n```\r\nFails with:\r\n```\r\nsix==2\r\n-r secret.txt\r\nidna==1"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.tokens.append(self.headers["Authorization"])
        status, headers, document = self.server.routes.get(self.path, (404, {}, {"message": "Not Found"}))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve(monkeypatch):
    for name in ("GH_TOKEN", "GH_HOST", "GITHUB_API_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GITHUB_TOKEN", "canary")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start():
        server = HTTPServer(("127.0.0.1", 0), Handler)
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.issue = f"{server.url}/o/r/issues/7"
        server.routes, server.tokens = {ISSUE: (200, {}, {"title": "t", "body": BODY, "comments": 0})}, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_issue_with_paged_comments(serve, monkeypatch, tmp_path):
    server = serve()
    monkeypatch.setenv("GITHUB_API_URL", f"{server.url}/api/v3")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret.txt").write_text("secret==1")
    bot = {"body": "numpy==1.0", "user": {"type": "Bot"}}
    server.routes = {
        ISSUE: (301, {"Location": f"{server.url}/moved"}, {}),
        "/moved": (200, {}, {"title": "t", "body": BODY, "comments": 3}),
        f"{ISSUE}/comments?per_page=100": (
            200,
            {"Link": f'<{server.url}/two>; rel="next"'},
            [{"body": None}, bot],
        ),
        "/two": (200, {}, [{"body": "Works with:\n```\nsix==1\nidna==1\n```"}]),
    }
    repro = load_repro(f"{server.issue}#issuecomment-1")
    assert (repro.name, repro.url, repro.files) == ("o/r#7", server.issue, {"repro.py": b"import six\n"})
    assert [[entry.version for entry in freeze.entries] for freeze in repro.environments] == [
        ["2", "1"],
        ["1", "1"],
    ]
    assert server.tokens == ["Bearer canary"] * 4


def test_host_that_the_user_did_not_configure_gets_no_credentials(serve, monkeypatch, tmp_path):
    server, configured = serve(), serve()
    (tmp_path / "netrc").write_text("default login me password canary")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("GITHUB_API_URL", configured.url)
    assert load_report(server.issue).command
    assert (server.tokens, configured.tokens) == ([None], [])


@pytest.mark.parametrize("by_link", [False, True])
def test_nothing_is_asked_of_another_host(serve, monkeypatch, by_link):
    server, other = serve(), serve()
    monkeypatch.setenv("GITHUB_API_URL", f"{server.url}/api/v3")
    onward = (
        (200, {"Link": f'<{other.url}/a>; rel="next"'}, [])
        if by_link
        else (302, {"Location": f"{other.url}/a"}, {})
    )
    server.routes = {ISSUE: (200, {}, {"title": "t"}), f"{ISSUE}/comments?per_page=100": onward}
    with pytest.raises(InputError, match="another host"):
        load_report(server.issue)
    assert other.tokens == []


@pytest.mark.parametrize(
    ("status", "headers", "message"),
    [
        (404, {}, "not found"),
        (410, {}, "deleted"),
        (401, {}, "valid token"),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "3600"}, "rate limit.*after 01:00 UTC"),
        (429, {"retry-after": "60"}, "rate limit.*in 60 s"),
        (200, {}, "did not answer with an issue"),
    ],
)
def test_refusals(serve, status, headers, message):
    server = serve()
    server.routes[ISSUE] = (status, headers, {"message": "no"})
    with pytest.raises(InputError, match=message):
        load_report(server.issue)


def test_outage_is_retried(serve):
    server = serve()
    server.routes[ISSUE] = (503, {}, {})
    with pytest.raises(OutageError, match="503"):
        load_report(server.issue)
    assert len(server.tokens) == 3


@pytest.mark.usefixtures("serve")
@pytest.mark.parametrize(
    ("url", "api", "token"),
    [
        ("https://github.com/o/r/issues/7", "https://api.github.com/repos/o/r/issues/7", "canary"),
        ("http://www.github.com/o/r/pull/7/files", "https://api.github.com/repos/o/r/issues/7", "canary"),
        ("https://github.com.invalid/o/r/issues/7", f"https://github.com.invalid{ISSUE}", None),
    ],
)
def test_api_address_and_token_are_worked_out_without_a_request(url, api, token):
    issue = parse_issue_url(url)
    assert (issue.api, issue.token) == (api, token)


@pytest.mark.parametrize("url", ["https://example.org/o/r", "https://github.com@example.org/o/r/issues/7"])
def test_other_urls_are_refused(url):
    with pytest.raises(InputError, match="not an issue's URL"):
        parse_issue_url(url)
