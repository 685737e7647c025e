"""A bounded record of one output stream."""

import re

HEAD = TAIL = 64 << 10
_OVERLAP = 8 << 10  # a match may lie across two reads
_MAX_WARNINGS = 200


class Output:
    """Keeps the head and the tail. Warnings and the expected text are still found in what lies between."""

    def __init__(self, expect: str | None) -> None:
        self._expect = re.compile(expect, re.MULTILINE) if expect else None
        self._kept = bytearray()
        self._dropped = 0
        self._warnings: dict[bytes, None] = {}
        self._matched = False

    def add(self, data: bytes) -> None:
        self._kept += data
        if len(self._kept) > HEAD + 16 * TAIL:
            self._drop_middle()

    def report(self) -> dict[str, object]:
        self._drop_middle()
        text = self._kept.decode(errors="replace")
        if self._dropped:
            head, tail = (part.decode(errors="replace") for part in (self._kept[:HEAD], self._kept[-TAIL:]))
            text = f"{head}\n[... {self._dropped} bytes left out ...]\n{tail}"
        warnings = [line.decode(errors="replace") for line in self._warnings]
        return {"text": text, "matched": self._matched, "warning_lines": warnings}

    def _drop_middle(self) -> None:
        unseen = self._kept[HEAD:] if self._dropped else self._kept
        if self._expect and not self._matched:
            self._matched = bool(self._expect.search(unseen.decode(errors="replace")))
        if len(self._kept) > HEAD + TAIL + _OVERLAP:
            self._note_warnings(unseen)
            self._dropped += len(self._kept) - HEAD - TAIL
            del self._kept[HEAD:-TAIL]

    def _note_warnings(self, data: bytearray) -> None:
        end = 0
        while len(self._warnings) < _MAX_WARNINGS and (found := data.find(b"Warning: ", end)) >= 0:
            start = data.rfind(b"\n", max(0, found - 500), found) + 1 or max(0, found - 500)
            end = data.find(b"\n", found)
            if end < 0:
                return
            self._warnings[bytes(data[start : min(end, found + 500)])] = None
