"""A GitHub issue and its comments as one text, through the REST API."""

import json
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
import tenacity

from reprorun.errors import InputError, OutageError
from reprorun.intake.page import POST_BREAK
from reprorun.sources.text import TEXT_LIMIT, check_size

_PUBLIC_API = "https://api.github.com"
_ISSUE = (
    r"(https?)://([\w.-]+(?::\d{1,5})?)/([\w-][\w.-]*)/((?!\.+/)[\w.-]+)/(?:issues|pull)/(\d+)(?:[/?#].*)?"
)
_PAGE_LIMIT = 50


@dataclass(frozen=True)
class Issue:
    name: str
    page: str
    api: str
    token: str | None


def parse_issue_url(url: str) -> Issue:
    found = re.fullmatch(_ISSUE, url if "://" in url else f"https://{url}", re.ASCII)
    if not found:
        raise InputError(f"{url} is not an issue's URL, such as https://github.com/OWNER/REPO/issues/123")
    scheme, host, owner, repository, number = found.groups()
    host = host.lower().removeprefix("www.")
    api, token = _api_and_token(scheme, host)
    path = f"{owner}/{repository}/issues/{number}"
    return Issue(f"{owner}/{repository}#{number}", f"{scheme}://{host}/{path}", f"{api}/repos/{path}", token)


def fetch_issue(url: str) -> str:
    issue = parse_issue_url(url)
    with requests.Session() as session:
        document, _ = _get(session, issue, issue.api)
        if not isinstance(document, dict) or "title" not in document:
            raise InputError(f"{issue.api} did not answer with an issue: is it a GitHub server?")
        posts = [f"# {document['title']}\n\n{document.get('body') or ''}"]
        size = len(posts[0])
        for comment in _comments(session, issue) if document.get("comments", 1) else ():
            posts.append(comment)
            check_size(issue.page, size := size + len(comment))
    return f"\n\n{POST_BREAK}\n\n".join(posts)


def _api_and_token(scheme: str, host: str) -> tuple[str, str | None]:
    """The URL is a stranger's, so a token goes only to github.com's API or to a host that the user set."""
    variables = os.environ
    token = (variables.get("GITHUB_TOKEN") or variables.get("GH_TOKEN") or "").strip() or None
    configured = variables.get("GITHUB_API_URL", "").rstrip("/")
    if configured and configured != _PUBLIC_API:
        if host == "github.com" or urlsplit(configured).netloc.lower() in (host, f"api.{host}"):
            return configured, token
    elif host == "github.com":
        return _PUBLIC_API, token
    api = f"https://api.{host}" if host.endswith(".ghe.com") else f"{scheme}://{host}/api/v3"
    if scheme == "https" and host == variables.get("GH_HOST", "").lower():
        return api, variables.get("GH_ENTERPRISE_TOKEN") or token
    return api, None


def _comments(session: requests.Session, issue: Issue) -> Iterator[str]:
    url: str | None = f"{issue.api}/comments?per_page=100"
    for _ in range(_PAGE_LIMIT):
        if url is None:
            return
        page, url = _get(session, issue, url)
        if not isinstance(page, list) or not all(isinstance(comment, dict) for comment in page):
            raise InputError(f"{issue.api} did not answer with comments: is it a GitHub server?")
        yield from (str(comment.get("body") or "") for comment in page if not _is_from_bot(comment))
    if url:
        raise InputError(
            f"{issue.page} has over {_PAGE_LIMIT} pages of comments: save what matters to a file"
        )


def _is_from_bot(comment: dict[str, Any]) -> bool:
    user = comment.get("user")
    return isinstance(user, dict) and user.get("type") == "Bot"


@tenacity.retry(
    retry=tenacity.retry_if_exception_type(OutageError),
    stop=tenacity.stop_after_attempt(3),
    wait=tenacity.wait_exponential(0.25),
    reraise=True,
)
def _get(session: requests.Session, issue: Issue, url: str) -> tuple[Any, str | None]:
    """A document, and the URL of its next page."""
    try:
        with _follow(session, issue, url) as response:
            body = bytearray()
            for chunk in response.iter_content(TEXT_LIMIT // 64):
                body += chunk
                check_size(issue.page, len(body))
    except requests.RequestException as error:
        raise OutageError(
            f"cannot reach {urlsplit(url).netloc} ({type(error).__name__}): check the network,"
            " or save the issue to a file"
        ) from None
    _check_status(response, bytes(body), issue)
    try:
        following = response.links.get("next", {}).get("url")
        return json.loads(body), following and urljoin(url, following)
    except (ValueError, RecursionError):
        raise InputError(f"{issue.api} did not answer with JSON: is it a GitHub server?") from None


def _follow(session: requests.Session, issue: Issue, url: str) -> requests.Response:
    """Follows a moved issue, on the API's own host only."""

    def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
        # Passing any auth also keeps requests from sending what ~/.netrc holds.
        if issue.token:
            request.headers["Authorization"] = f"Bearer {issue.token}"
        return request

    headers = {
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
        "User-Agent": "reprorun",
    }
    for _ in range(5):
        if not url.startswith("{}://{}/".format(*urlsplit(issue.api))):
            raise InputError(f"{issue.page} leads to another host, which is not followed: {url[:200]!r}")
        response = session.get(
            url, headers=headers, auth=authorise, timeout=30, stream=True, allow_redirects=False
        )
        if not response.is_redirect:
            return response
        response.close()
        url = urljoin(url, response.headers["Location"])
    raise InputError(f"{issue.page} redirects in a loop")


def _check_status(response: requests.Response, body: bytes, issue: Issue) -> None:
    status, headers = response.status_code, response.headers
    if status == HTTPStatus.OK:
        return
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise OutageError(f"GitHub answered {status} for {issue.page}: try again later")
    limited = headers.get("x-ratelimit-remaining") == "0" or "retry-after" in headers or b"rate limit" in body
    if status == HTTPStatus.TOO_MANY_REQUESTS or (status == HTTPStatus.FORBIDDEN and limited):
        more = "" if issue.token else ", or set GITHUB_TOKEN for a higher limit"
        raise InputError(f"GitHub's rate limit is used up: try again {_when(response)}{more}")
    private = "the token may not read it" if issue.token else "set GITHUB_TOKEN if the repository is private"
    reasons = {
        HTTPStatus.NOT_FOUND.value: f"was not found (404): check the URL; {private}",
        HTTPStatus.GONE.value: "was deleted, or its repository has no issues (410)",
        HTTPStatus.UNAUTHORIZED.value: "needs a valid token (401): check GITHUB_TOKEN and GITHUB_API_URL",
    }
    raise InputError(f"{issue.page} " + reasons.get(status, f"was refused ({status}): {private}"))


def _when(response: requests.Response) -> str:
    seconds, reset = (response.headers.get(name, "")[:10] for name in ("retry-after", "x-ratelimit-reset"))
    if seconds.isdecimal():
        return f"in {seconds} s"
    return time.strftime("after %H:%M UTC", time.gmtime(int(reset))) if reset.isdecimal() else "in a minute"
