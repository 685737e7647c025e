"""The JSON documents that users script against."""

import json
from collections.abc import Sequence
from dataclasses import fields
from datetime import date
from typing import Any

from reprorun.model.result import CellResult, PlannedCell, Run

SCHEMA = 1


def members(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _encode(value: object) -> object:
    return value.isoformat() if isinstance(value, date) else members(value)


def dumps(value: object) -> str:
    """ASCII only, so the text is harmless on a terminal too."""
    return json.dumps(value, indent=2, default=_encode) + "\n"


def document(**keys: object) -> str:
    return dumps({"schema": SCHEMA, **keys})


def run_document(run: Run, cells: Sequence[CellResult]) -> str:
    about = {key: value for key, value in members(run).items() if key not in ("id", "cells")}
    interrupted = run.planned > len(run.cells)
    return document(run=run.id, **about, interrupted=interrupted, exit_status=run.exit_status, cells=cells)


def plan_document(cells: Sequence[PlannedCell]) -> str:
    return document(cells=list(cells))
