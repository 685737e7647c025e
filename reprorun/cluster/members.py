"""Which of the cluster's workers may run which cells."""

import ipaddress
import os
import time
from collections import Counter
from collections.abc import Callable
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import msgspec

from reprorun.cluster import worker
from reprorun.cluster.messages import Offer
from reprorun.errors import InputError, SetupError
from reprorun.model.cell import Options
from reprorun.sandbox import Capabilities

_ANSWER_SECONDS = 900  # a worker's first use of Docker builds an image
_POLL_SECONDS = 0.25
OPEN_TO_CELLS = "--network would let a script reach {}, and Dask runs any code it is sent; use TLS"


def patience() -> float:
    """How long to wait when there is no worker."""
    text = os.environ.get("REPRORUN_CLUSTER_WAIT") or "60"
    if not text.replace(".", "", 1).isdecimal():
        raise InputError(f"REPRORUN_CLUSTER_WAIT={text!r} is not a number of seconds")
    return float(text)


def is_closed_to_cells(address: str, hides_loopback: bool = True) -> bool:
    """A cell has no certificate, and most engines keep it from its machine's loopback."""
    parts = urlsplit(address)
    if parts.scheme in ("tls", "wss", "inproc"):
        return True
    if not hides_loopback:
        return False
    try:
        return parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False


class Members:
    """A run has one engine and one architecture, or a cell's verdict would depend on where it landed."""

    def __init__(self, client: Any, engine: str, gpus: bool, tell: Callable[[str], None]) -> None:
        self._client, self._engine, self._gpus, self._tell = client, engine, gpus, tell
        self._offers: dict[str, Offer] = {}
        self._version = version("reprorun")
        self._wait_for_one()
        self.typical = self._choose()
        self._mention(list(self._offers))

    def __contains__(self, address: str | None) -> bool:
        return address in self._offers

    def refresh(self) -> bool:
        """Whether a worker has joined."""
        joined = self._survey()
        self._mention(joined)
        return bool(joined)

    def look_for_gpus(self) -> None:
        if not self._gpus:
            self._gpus, self._offers = True, {}
            self._survey()

    def fit_for(self, options: Options) -> list[str]:
        return sorted(address for address in self._offers if not self._objection(address, options))

    def why_none(self, options: Options) -> str:
        return _none_because({address: self._objection(address, options) for address in self._offers})

    def _wait_for_one(self) -> None:
        seconds = patience()
        deadline = time.monotonic() + seconds
        if not self._survey():
            self._tell(f"The cluster has no worker yet; waiting up to {seconds:g} s.")
        while not self._offers and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            self._survey()

    def _survey(self) -> list[str]:
        present = self._client.nthreads()
        self._offers = {address: offer for address, offer in self._offers.items() if address in present}
        joined = [address for address in present if address not in self._offers]
        if joined:
            settings = {"workers": joined, "on_error": "return", "callback_timeout": _ANSWER_SECONDS}
            answers = self._client.run(worker.offer, self._engine, self._gpus, **settings)
            self._offers |= {address: self._read(answers.get(address)) for address in joined}
        return joined

    def _read(self, answer: object) -> Offer:
        if not isinstance(answer, bytes):
            advice = "; install 'reprorun[dask]' there" if isinstance(answer, ImportError) else ""
            return Offer(problem=f"it cannot run reprorun ({answer!r}){advice}")
        try:
            offer = msgspec.msgpack.decode(answer, type=Offer)
        except msgspec.DecodeError:
            offer = Offer("of another kind")
        if offer.version != self._version:
            return Offer(problem=f"it has reprorun {offer.version}, and this machine {self._version}")
        return offer

    def _choose(self) -> Capabilities:
        problems = {address: offer.problem or offer.gpu_problem for address, offer in self._offers.items()}
        able = [o.capabilities for a, o in sorted(self._offers.items()) if o.capabilities and not problems[a]]
        if not able:
            raise SetupError(_none_because(problems))
        kinds = Counter(map(_kind, able))
        return max(able, key=lambda each: (kinds[_kind(each)], _kind(each)))

    def _objection(self, address: str, options: Options) -> str:
        offer = self._offers[address]
        if not offer.capabilities:
            return offer.problem
        if _kind(offer.capabilities) != _kind(self.typical):
            return f"it has {_kind(offer.capabilities)}, and this run is on {_kind(self.typical)}"
        if options.network and not is_closed_to_cells(address, offer.capabilities.hides_host_loopback):
            return OPEN_TO_CELLS.format("it")
        return offer.gpu_problem if options.gpus else ""

    def _mention(self, addresses: list[str]) -> None:
        for address in addresses:
            if objection := self._objection(address, Options()):
                self._tell(f"The worker {address} is left out: {objection.rstrip('.')}.")


def _kind(capabilities: Capabilities) -> str:
    return f"{capabilities.name} for {capabilities.platform.architecture}"


def _none_because(problems: dict[str, str]) -> str:
    if not problems:
        return "the cluster has no worker; start some, or wait longer for them with REPRORUN_CLUSTER_WAIT=SECONDS"
    examples = {problem: address for address, problem in problems.items()}
    causes = "; ".join(f"{address}: {problem}" for problem, address in list(examples.items())[:3])
    return f"no worker can run the cells ({causes})"
