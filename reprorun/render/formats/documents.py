"""The JSON documents that users script against."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import fields
from datetime import date
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reprorun.model.bisection import Bisection, Minimized
    from reprorun.model.night import Night, NightCell
    from reprorun.model.result import PlannedCell, Run

SCHEMA = 1
_DERIVED = ("exit_status", "pin")  # properties that a script would otherwise have to work out


def _members(value: Any) -> dict[str, Any]:
    members = {field.name: getattr(value, field.name) for field in fields(value)}
    return members | {name: getattr(value, name) for name in _DERIVED if hasattr(value, name)}


def _encode(value: object) -> object:
    return value.isoformat() if isinstance(value, date) else _members(value)


def dumps(value: object) -> str:
    """ASCII only, so the text is harmless on a terminal too."""
    return json.dumps(value, indent=2, default=_encode) + "\n"


def document(result: Run | Bisection | Minimized | Night, **overrides: object) -> str:
    members = _members(result)
    return dumps({"schema": SCHEMA, "run": members.pop("id"), **members, **overrides})


def run_document(run: Run | Night, cells: Sequence[object]) -> str:
    return document(run, cells=cells, interrupted=run.planned > len(run.cells))


def _night_cell(cell: NightCell) -> dict[str, object]:
    members = _members(cell)
    return _members(members.pop("result")) | members


def night_document(night: Night) -> str:
    return run_document(night, [_night_cell(cell) for cell in night.cells])


def plan_document(cells: Sequence[PlannedCell]) -> str:
    return dumps({"schema": SCHEMA, "cells": list(cells)})
