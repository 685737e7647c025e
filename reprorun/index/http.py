"""Requests to the index, with the user's settings. A stranger's URL gets the proxy, and no credentials."""

import contextlib
import hashlib
import os
import ssl
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests
import urllib3
from requests.adapters import HTTPAdapter

from reprorun.errors import CancelledError, InputError, OutageError, SetupError
from reprorun.index.settings import Settings, origin, without_credentials

CONNECTIONS = 32
_CHUNK = 1 << 20


def local_path(url: str) -> Path | None:
    return Path(url2pathname(urlsplit(url).path)) if url.startswith("file:") else None


class _Adapter(HTTPAdapter):
    """requests would load the CA bundle anew for each connection, at 20 ms a time."""

    def __init__(self, context: ssl.SSLContext) -> None:
        super().__init__(pool_maxsize=2 * CONNECTIONS)
        self._context = context

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, _ = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, {"ssl_context": self._context} if verify else {"cert_reqs": "CERT_NONE"}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        pass  # the pool's key says it all


class Http:
    def __init__(self, settings: Settings, cancelled: threading.Event) -> None:
        self._settings, self._cancelled = settings, cancelled
        self._timeout = float(os.environ.get("UV_HTTP_TIMEOUT") or os.environ.get("PIP_TIMEOUT") or 30)
        self._sessions: dict[bool, requests.Session] = {}
        self._proxies: dict[object, dict[str, str]] = {}
        self._opening = threading.Lock()

    def _session(self, foreign: bool) -> requests.Session:
        with self._opening:
            if foreign not in self._sessions:
                bundle = self._settings.ca_bundle or requests.certs.where()  # type: ignore[attr-defined]
                try:
                    file, folder = (None, bundle) if os.path.isdir(bundle) else (bundle, None)
                    context = ssl.create_default_context(cafile=file, capath=folder)
                    if not self._settings.ca_bundle:
                        context.load_default_certs()  # a company's CA is often there alone, and pip trusts it
                    if self._settings.client_certificate and not foreign:
                        context.load_cert_chain(self._settings.client_certificate)
                except OSError as error:
                    raise InputError(f"the certificates in your settings ({bundle}) fail: {error}") from None
                context.verify_flags &= (
                    ~ssl.VERIFY_X509_STRICT
                )  # company CAs often break it, and pip allows them
                session = self._sessions[foreign] = requests.Session()
                session.trust_env = False  # .netrc and proxies are applied by us, per request
                session.mount("https://", _Adapter(context))
                session.mount("http://", HTTPAdapter(pool_maxsize=2 * CONNECTIONS))
            return self._sessions[foreign]

    def _options(self, url: str, foreign: bool) -> dict[str, Any]:
        where, settings = origin(url), self._settings
        if where not in self._proxies:
            self._proxies[where] = (
                {"all": settings.proxy} if settings.proxy else requests.utils.get_environ_proxies(url)
            )
        trusted = {where[1], f"{where[1]}:{where[2]}"} & set(settings.trusted_hosts)
        if trusted:
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        auth = None if foreign else settings.login_for(url) or requests.utils.get_netrc_auth(url)
        return {
            "auth": auth,
            "proxies": self._proxies[where],
            "verify": not trusted,
            "timeout": self._timeout,
        }

    @contextlib.contextmanager
    def get(
        self,
        url: str,
        *,
        foreign: bool,
        headers: dict[str, str] | None = None,
        tolerate: tuple[int, ...] = (),
    ) -> Iterator[requests.Response]:
        """One attempt. Whatever may pass by itself, a failure while reading included, is an OutageError."""
        self.check_cancelled()
        shown = without_credentials(url).partition("?")[0]
        try:
            options = self._options(url, foreign)
            with self._session(foreign).get(url, headers=headers, stream=True, **options) as response:
                if not response.ok:
                    _ = response.content  # lets the connection be used again
                    if response.status_code not in tolerate:
                        raise refusal(shown, response)
                yield response
        except requests.exceptions.SSLError:
            raise SetupError(f"the certificate of {shown} is not trusted; set SSL_CERT_FILE") from None
        except (requests.exceptions.InvalidSchema, requests.exceptions.InvalidURL):
            raise SetupError(f"{shown} is not an http or https address") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise OutageError(f"{shown} did not answer ({type(error).__name__}); check the network") from None

    def check_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise CancelledError

    def download(
        self, url: str, sha256: str | None, write: Callable[[bytes], object], *, foreign: bool
    ) -> str:
        """One attempt. Returns the file's SHA-256."""
        digest = hashlib.sha256()
        for chunk in self._chunks(url, foreign):
            self.check_cancelled()
            digest.update(chunk)
            write(chunk)
        if sha256 and digest.hexdigest() != sha256.lower():
            name = urlsplit(url).path.rpartition("/")[2]
            raise OutageError(f"{name} does not have the hash that was promised for it; check the index")
        return digest.hexdigest()

    def _chunks(self, url: str, foreign: bool) -> Iterator[bytes]:
        if (path := local_path(url)) and not foreign:
            try:
                with path.open("rb") as file:
                    yield from iter(lambda: file.read(_CHUNK), b"")
            except OSError as error:
                raise SetupError(f"{path} cannot be read: {error.strerror}") from None
            return
        # Not decoded, as some servers label a .tar.gz as gzip-encoded.
        with self.get(url, foreign=foreign, headers={"Accept-Encoding": "identity"}) as response:
            yield from response.raw.stream(_CHUNK, decode_content=False)


def refusal(url: str, response: requests.Response) -> SetupError:
    status = response.status_code
    if status in (401, 403):
        return SetupError(f"{url} answered {status}: check the credentials in your pip or uv settings")
    if status in (408, 429) or status >= 500:
        wait = response.headers.get("Retry-After", "")
        return OutageError(f"{url} answered {status}; try again later", int(wait) if wait.isdigit() else 0)
    return SetupError(f"{url} answered {status}; run with --refresh if the index has changed")
