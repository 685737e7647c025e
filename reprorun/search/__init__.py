"""The bisect and minimize algorithms, over a `probe` callable. Nothing here touches the outside.

A bisect calls `measure_ends`, then `find_culprits`, then `find_boundary` for each cause.
Every search is deterministic given its arguments and the probe's answers. To resume one, call it
again with a probe that answers the n-th run of a candidate from that candidate's n-th record.
"""

from reprorun.search.boundary import Boundary, find_boundary
from reprorun.search.culprits import Culprits, Member, find_culprits
from reprorun.search.evidence import Answer, Ends
from reprorun.search.hints import Hints
from reprorun.search.smallest import Minimum, minimize
from reprorun.search.trials import Probe, StopSearch, measure_ends

__all__ = [
    "Answer",
    "Boundary",
    "Culprits",
    "Ends",
    "Hints",
    "Member",
    "Minimum",
    "Probe",
    "StopSearch",
    "find_boundary",
    "find_culprits",
    "measure_ends",
    "minimize",
]
