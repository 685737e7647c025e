"""The user's pip and uv settings: indexes, credentials, proxy and certificates."""

import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from reprorun.errors import InputError

Origin = tuple[str, str | None, int | None]
_TRUE = ("1", "true", "yes", "on")


def origin(url: str) -> Origin:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or {"http": 80, "https": 443}.get(parts.scheme)


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl() if "@" in parts.netloc else url


@dataclass(frozen=True)
class Settings:
    default: str | None = None  # None is the public index; "" is none at all
    extra: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    credentials: dict[Origin, tuple[str, str]] = field(default_factory=dict, repr=False)
    proxy: str | None = field(default=None, repr=False)
    ca_bundle: str | None = None
    client_certificate: str | None = None
    trusted_hosts: tuple[str, ...] = ()

    @property
    def sources(self) -> tuple[object, ...]:
        """All that decides which files are found."""
        return self.default, self.extra, self.find_links


def read_settings(env: Mapping[str, str] = os.environ) -> Settings:
    """Variables win over files, and uv's over pip's. Extra indexes of both are used."""
    pip, uv = _pip_files(env), _uv_files(env)
    credentials: dict[Origin, tuple[str, str]] = {}

    def pip_value(key: str) -> str:
        return env.get(f"PIP_{key.upper().replace('-', '_')}") or pip.get(key, "")

    def address(text: str, name: str = "") -> str:
        if "=" in text.partition("://")[0]:
            name, _, text = text.partition("=")
        if "://" not in text:
            return Path(text.removeprefix("file:")).expanduser().absolute().as_uri()
        parts, variable = urlsplit(text), f"UV_INDEX_{name.upper().replace('-', '_')}"
        user = env.get(f"{variable}_USERNAME") or unquote(parts.username or "")
        password = env.get(f"{variable}_PASSWORD") or unquote(parts.password or "")
        if user or password:
            credentials[origin(text)] = (user, password)
        return without_credentials(text)

    listed = [(address(i["url"], i.get("name", "")), i) for i in uv.get("index", []) if not i.get("explicit")]
    default = (
        env.get("UV_DEFAULT_INDEX")
        or env.get("UV_INDEX_URL")
        or env.get("PIP_INDEX_URL")
        or next((url for url, index in listed if index.get("default")), None)
        or uv.get("index-url")
        or pip.get("index-url")
    )
    extra = [
        *f"{env.get('UV_INDEX', '')} {env.get('UV_EXTRA_INDEX_URL', '')}".split(),
        *(url for url, index in listed if not index.get("default")),
        *uv.get("extra-index-url", []),
        *pip_value("extra-index-url").split(),
    ]
    links = [
        *env.get("UV_FIND_LINKS", "").split(","),
        *uv.get("find-links", []),
        *pip_value("find-links").split(),
    ]
    no_index = pip_value("no-index").lower() in _TRUE or uv.get("no-index")
    bundles = (env.get("PIP_CERT"), env.get("SSL_CERT_FILE"), env.get("REQUESTS_CA_BUNDLE"), pip.get("cert"))
    return Settings(
        default="" if no_index else address(default) if default else None,
        extra=() if no_index else tuple(dict.fromkeys(map(address, extra))),
        find_links=tuple(dict.fromkeys(address(link) for link in links if link)),
        credentials=credentials,
        proxy=pip_value("proxy") or None,
        ca_bundle=next(filter(None, bundles), None),
        client_certificate=env.get("SSL_CLIENT_CERT") or pip_value("client-cert") or None,
        trusted_hosts=(*pip_value("trusted-host").split(), *env.get("UV_INSECURE_HOST", "").split()),
    )


def _config_folders(env: Mapping[str, str]) -> tuple[list[Path], Path]:
    system = [Path(folder) for folder in (env.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")]
    return system, Path(env.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))


def _pip_paths(env: Mapping[str, str]) -> Iterator[Path]:
    """In pip's own order: a later file wins."""
    chosen = env.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return
    system, user = _config_folders(env)
    yield from (folder / "pip/pip.conf" for folder in (*system, Path("/Library/Application Support")))
    yield Path("/etc/pip.conf")
    if not (chosen and os.path.exists(chosen)):
        yield Path(os.path.expanduser("~/.pip/pip.conf"))
        yield Path(os.path.expanduser("~/Library/Application Support/pip/pip.conf"))
        yield user / "pip/pip.conf"
    yield Path(sys.prefix, "pip.conf")
    if chosen:
        yield Path(chosen)


def _pip_files(env: Mapping[str, str]) -> dict[str, str]:
    paths = [path for path in _pip_paths(env) if os.path.isfile(path)]
    if not paths:
        return {}
    import configparser

    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read(paths, encoding="utf-8-sig")
    except (configparser.Error, UnicodeError) as error:
        source = getattr(error, "source", "pip.conf")  # the message would quote a line, password and all
        raise InputError(f"{source} cannot be read ({type(error).__name__}); mend it") from None
    sections = (parser[name] for name in ("global", "install") if name in parser)
    return {key.replace("_", "-"): value for section in sections for key, value in section.items()}


def _uv_files(env: Mapping[str, str]) -> dict[str, Any]:
    system, user = _config_folders(env)
    paths = [folder / "uv/uv.toml" for folder in (Path("/etc"), *system, user)]
    if chosen := env.get("UV_CONFIG_FILE"):
        paths = [Path(chosen)]
    elif env.get("UV_NO_CONFIG", "").lower() in _TRUE:
        paths = []
    merged: dict[str, Any] = {}
    for path in filter(os.path.isfile, paths):
        import tomllib

        try:
            document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"{path} cannot be read: {error}") from None
        for key, value in (document | document.get("pip", {})).items():
            merged[key] = value + merged.get(key, []) if isinstance(value, list) else value
    return merged
