"""Whether a run showed what the report describes."""

import re
from collections.abc import Sequence

from reprorun.model.report import Symptom
from reprorun.verdict.notes import Raised
from reprorun.verdict.signature import mask

_SHORTEST_BEGINNING = 30


def _same_message(reported: str, seen: str) -> bool:
    """Reporters cut long messages short, and their sizes and versions are not ours."""
    first, second = (
        re.sub(r"\d+", "0", mask(text.strip().split("\n")[0])).rstrip(". …") for text in (reported, seen)
    )
    cut = reported.rstrip().endswith(("...", "…")) or min(len(first), len(second)) >= _SHORTEST_BEGINNING
    return not first or first == second or (cut and (second.startswith(first) or first.startswith(second)))


def shown(
    symptoms: Sequence[Symptom], crashes: Sequence[str], chain: Sequence[Raised], warnings: Sequence[str]
) -> dict[Symptom, bool]:
    seen = {
        "crash": [(crash, "") for crash in crashes],
        "exception": [(raised.type, raised.message) for raised in chain],
        "warning": [
            (name, message) for name, _, message in (warning.partition(": ") for warning in warnings)
        ],
    }
    return {
        symptom: any(
            name == symptom.name and (symptom.kind == "crash" or _same_message(symptom.message, message))
            for name, message in seen[symptom.kind]
        )
        for symptom in symptoms
    }


def reproduces(showing: dict[Symptom, bool]) -> bool | None:
    """Warnings decide only for a report that has nothing graver."""
    grave = [showed for symptom, showed in showing.items() if symptom.kind != "warning"]
    return any(grave or showing.values()) if showing else None
