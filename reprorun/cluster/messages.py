"""What passes between the client and its workers. It is typed data, which is checked when it is read."""

from msgspec import Struct

from reprorun.model.cell import Cell, Needs, Options
from reprorun.model.lock import Lock
from reprorun.model.result import CellResult
from reprorun.sandbox import Capabilities

CHUNK = 1 << 20


class Offer(Struct, frozen=True):
    """What a worker can run."""

    version: str = ""
    capabilities: Capabilities | None = None
    problem: str = ""  # why it has no engine
    gpu_problem: str = ""


class Order(Struct, frozen=True):
    """What all the batches of a run share."""

    run: str  # names its queue, and its shelf on the scheduler
    engine: str
    jobs: int | None
    refresh: bool
    retry_builds: bool
    cells: int
    kinds: frozenset[Options]
    pythons: dict[str, str]  # the release that each request means, so that no two workers differ


class Blob(Struct, frozen=True):
    """Bytes on the run's shelf."""

    sha256: str
    chunks: int


class Cargo(Struct, frozen=True):
    """A package that only one side has on its disk."""

    filename: str
    blob: Blob
    is_snapshot: bool = False
    revision: str | None = None
    version: str | None = None
    origin: str | None = None


class Parcel(Struct, frozen=True):
    """A task, without what its batch holds."""

    number: int
    repro: Blob
    cell: Cell
    options: Options
    keep: bool


class Batch(Struct, frozen=True):
    """Cells that share an environment."""

    name: str
    order: Order
    needs: Needs
    lock: Lock | None
    cargo: dict[str, Cargo]  # by its file: URL on the client
    parcels: tuple[Parcel, ...]


class Started(Struct, tag=True):
    worker: str


class Stage(Struct, tag=True):
    number: int
    name: str


class Kept(Struct, tag=True):
    """The next piece of a kept file."""

    number: int
    name: str
    data: bytes


class Done(Struct, tag=True):
    result: CellResult
    lock: Lock | None
    cargo: dict[str, Cargo]  # by its file: URL on the worker
    logs: dict[str, str]  # of the failed builds that the result names


class Refused(Struct, tag=True):
    """None of the batch's remaining cells can run."""

    reason: str
    bad_input: bool


Event = Started | Stage | Kept | Done | Refused


class Letter(Struct):
    batch: str
    attempt: str  # a worker that was given up for lost may still be writing
    events: list[Event]
