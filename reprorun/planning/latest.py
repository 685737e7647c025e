"""--latest: a package's true newest release, and a Python that can have it."""

from concurrent.futures import ThreadPoolExecutor

from reprorun.errors import SetupError
from reprorun.index.access import IndexAccess
from reprorun.model.lock import Interpreter, Package
from reprorun.model.task import Question
from reprorun.planning.catalog import Catalog, Listed
from reprorun.planning.interpreters import Interpreters, Request
from reprorun.planning.target import Target


def latest_release(catalog: Catalog, name: str, as_of: str | None = None) -> Listed:
    """Whichever Python it needs."""
    releases = [each for each in catalog.releases(name) if not as_of or each.day[: len(as_of)] <= as_of]
    plain = [each for each in releases if not each.version.local] or releases
    if not plain:
        raise SetupError(f"{name} is not on the index; check its name")
    return ([each for each in plain if each.regular] or plain)[-1]


def python_for_latest(question: Question, access: IndexAccess, interpreters: Interpreters) -> Interpreter:
    """The cell's own Python if it will do, else the nearest one that will."""
    own, needs = question.interpreter, question.needs
    as_of = needs.as_of.isoformat() if needs.as_of else None
    minors = dict.fromkeys(Request(own.flavour, each.minor) for each in interpreters.releases(own.flavour))
    others = sorted(minors, key=lambda request: (abs(request.minor[1] - own.minor[1]), -request.minor[1]))
    with ThreadPoolExecutor(1) as pool:

        def will_do(interpreter: Interpreter) -> bool:
            catalog = Catalog(
                access, access.index(), Target(interpreter, question.platform), lambda _: None, pool
            )
            releases = (latest_release(catalog, name, as_of) for name in needs.latest)
            return all(isinstance(catalog.offer(release), Package) for release in releases)

        if will_do(own):
            return own
        return next(filter(will_do, (interpreters.find(str(request)) for request in others)), own)
