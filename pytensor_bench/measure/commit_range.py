"""The revisions of a range, each with the era that it is measured on."""

import bisect

from pytensor_bench.environments import eras
from pytensor_bench.environments.installs import common_era
from pytensor_bench.measure.question import At
from pytensor_bench.revisions.history import History
from pytensor_bench.revisions.revision import Libraries
from pytensor_bench.system.errors import UnbuildableError


def line(history: History, commits: list[str]) -> list[At]:
    """Where the era must change, the last commit on the old one comes again on the new one.

    The change of era is then a step of its own, for which no commit can be blamed.
    """
    first, last = history.revision(commits[0]), history.revision(commits[-1])
    try:
        era = common_era(first, last)
    except UnbuildableError:
        era = None
    if era or isinstance(first, Libraries):
        return [At(commit, era) for commit in commits]
    old = eras.fitting(first.version)[-1]
    known = eras.all_eras()

    def is_beyond(commit: str) -> bool:
        return history.revision(commit).version > old.last

    cut = bisect.bisect_left(commits, True, key=is_beyond)
    if old == known[-1] or cut in (0, len(commits)):
        return [At(commit, None) for commit in commits]
    runs_on_both = len(eras.fitting(history.revision(commits[cut - 1]).version)) > 1
    following = known[known.index(old) + 1]
    later = line(history, commits[cut:])
    bridge = [At(commits[cut - 1], following)] if runs_on_both else []
    return [*(At(commit, old) for commit in commits[:cut]), *bridge, *later]
