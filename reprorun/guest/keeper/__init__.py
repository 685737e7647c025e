"""The only writer of the store. It runs no package code and has no network: the runner sends it every file.

Requests are served side by side, and any number of keepers may share a store.
"""

import json
import os
import site
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Any

# Imported so that their bytecode is written now: a cell's store is read-only.
import reprorun.guest.supervisor  # noqa: F401
from reprorun.guest import frames
from reprorun.guest.keeper import bytecode, cleanup, environments, packages, prefixes
from reprorun.guest.keeper.session import Session, StoreError

_OPERATIONS: dict[str, Callable[..., object]] = {
    "hold": Session.hold,
    "release": Session.release,
    "install_prefix": prefixes.install,
    "unpack": packages.unpack,
    "environment": environments.provide,
    "compile": bytecode.compile_modules,
    "discard": cleanup.discard,
    "usage": cleanup.usage,
    "prune": cleanup.prune,
}
_replying = threading.Lock()


def main() -> None:
    os.umask(0o022)
    site.main()  # the tools' own packages; the supervisor, which starts in the same way, needs none
    warnings.simplefilter("ignore")  # nobody reads standard error until the end
    session = Session(toolkit=sys.argv[1:])
    cleanup.sweep(session)
    _reply(0, {"result": None})
    try:
        while True:
            kind, stream, payload = frames.receive(lambda size: os.read(0, size))
            if kind == frames.DATA:
                session.append_upload(stream, payload)
            else:
                threading.Thread(target=_serve, args=(session, stream, json.loads(payload))).start()
    finally:
        session.close()
        os._exit(0)


def _serve(session: Session, stream: int, request: dict[str, Any]) -> None:
    try:
        _reply(stream, {"result": _OPERATIONS[request.pop("operation")](session, **request)})
    except StoreError as error:
        _reply(stream, {"error": str(error)})
    except BaseException as error:  # rattler's panics are not Exceptions, and the runner waits for a reply
        _reply(stream, {"error": f"{type(error).__name__}: {error}"})


def _reply(stream: int, reply: dict[str, object]) -> None:
    with _replying:
        sys.stdout.buffer.write(frames.pack(frames.MESSAGE, json.dumps(reply).encode(), stream))
        sys.stdout.buffer.flush()
