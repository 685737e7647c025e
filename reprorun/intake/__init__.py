"""Text to Report: environments, files, command and symptoms. Nothing here touches the disk or a network.

`intake.reader` reads whole reports. It is imported on demand, since a script with a clean freeze needs none.
"""

from reprorun.intake.compare import diff_freezes
from reprorun.intake.documents import diff_document, report_document
from reprorun.intake.requirements import parse_requirement

__all__ = ["diff_document", "diff_freezes", "parse_requirement", "report_document"]
