"""The user's pip and uv settings: indexes, credentials, proxy and certificates."""

import os
import re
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
    first_match: tuple[str, ...] = ()  # uv's extra indexes: one that has a project hides those after it
    credentials: dict[str, tuple[str, str]] = field(default_factory=dict, repr=False)  # by index
    proxy: str | None = field(default=None, repr=False)
    ca_bundle: str | None = None
    client_certificate: str | None = None
    trusted_hosts: tuple[str, ...] = ()

    @property
    def sources(self) -> tuple[object, ...]:
        """All that decides which files are found."""
        return self.default, self.extra, self.find_links, self.first_match

    def login_for(self, url: str) -> tuple[str, str] | None:
        """One server may hold several indexes, each with its own token. Files often lie beside their index."""
        same_server = [index for index in self.credentials if origin(index) == origin(url)]
        nearest = max(same_server, key=lambda index: len(os.path.commonprefix([index, url])), default=None)  # noqa: RUF071
        return self.credentials[nearest] if nearest else None


def read_settings(env: Mapping[str, str] = os.environ) -> Settings:
    """Variables win over files, and uv's over pip's. Extra indexes of both are used."""
    pip, uv = _pip_files(env), _uv_files(env)
    credentials: dict[str, tuple[str, str]] = {}

    def pip_value(key: str) -> str:
        return env.get(f"PIP_{key.upper().replace('-', '_')}") or pip.get(key, "")

    def address(text: str, name: str = "") -> str:
        if "=" in text.partition("://")[0]:
            name, _, text = text.partition("=")
        if "://" not in text:
            return Path(text.removeprefix("file:")).expanduser().absolute().as_uri()
        parts, variable = urlsplit(text), f"UV_INDEX_{re.sub(r'[^0-9A-Z]', '_', name.upper())}"
        user = env.get(f"{variable}_USERNAME") or unquote(parts.username or "")
        password = env.get(f"{variable}_PASSWORD") or unquote(parts.password or "")
        if user or password:
            credentials[without_credentials(text)] = (user, password)
        return without_credentials(text)

    address(env.get("REPRORUN_CONDA_CHANNEL", ""))  # for a mirror's credentials
    every = [(address(index.get("url", ""), index.get("name", "")), index) for index in uv.get("index", [])]
    flat = [url for url, index in every if index.get("format") == "flat" and not index.get("explicit")]
    listed = [(url, index) for url, index in every if url not in flat and not index.get("explicit")]
    default = (
        env.get("UV_DEFAULT_INDEX")
        or env.get("UV_INDEX_URL")
        or env.get("PIP_INDEX_URL")
        or next((url for url, index in listed if index.get("default")), None)
        or uv.get("index-url")
        or pip.get("index-url")
    )
    # A default that is explicit or flat still takes the public index's place.
    public = "" if any(index.get("default") for _, index in every) else None
    from_uv = [
        *f"{env.get('UV_INDEX', '')} {env.get('UV_EXTRA_INDEX_URL', '')}".split(),
        *(url for url, index in listed if not index.get("default")),
        *uv.get("extra-index-url", []),
    ]
    extra = [*from_uv, *pip_value("extra-index-url").split()]
    merges = (env.get("UV_INDEX_STRATEGY") or uv.get("index-strategy", "")).startswith("unsafe")
    links = [
        *env.get("UV_FIND_LINKS", "").split(","),
        *flat,
        *uv.get("find-links", []),
        *pip_value("find-links").split(),
    ]
    no_index = pip_value("no-index").lower() in _TRUE or uv.get("no-index")
    bundles = (
        *map(env.get, ("PIP_CERT", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")),
        pip.get("cert"),
    )
    return Settings(
        default="" if no_index else address(default) if default else public,
        extra=() if no_index else tuple(dict.fromkeys(map(address, extra))),
        find_links=tuple(dict.fromkeys(address(link) for link in links if link)),
        first_match=() if merges else tuple(map(address, from_uv)),
        credentials=credentials,
        proxy=pip_value("proxy") or None,
        ca_bundle=next(filter(None, bundles), None),
        client_certificate=env.get("SSL_CLIENT_CERT") or pip_value("client-cert") or None,
        trusted_hosts=(
            *pip_value("trusted-host").split(),
            *env.get("UV_INSECURE_HOST", "").split(),
            *uv.get("allow-insecure-host", []),
        ),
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
