"""Which alerts the stored results call for, and which of the open ones are over."""

from collections import defaultdict

from pytensor_bench._analysis import blame, changes
from pytensor_bench._analysis.timeline import Timeline
from pytensor_bench._model.finding import Finding
from pytensor_bench._store.accepted import Accepted


class Review:
    """An alert belongs to a guilty commit, and covers all the series that it made worse."""

    def __init__(self, timeline: Timeline, accepted: Accepted) -> None:
        self._ancestry, self._accepted = timeline.ancestry, accepted
        self._by_commit: dict[str, list[Finding]] = defaultdict(list)
        for finding in blame.findings(timeline, changes.trends(timeline)):
            if finding.is_bad and finding.is_searched:
                self._by_commit[finding.after].append(finding)

    def due(self) -> dict[str, list[Finding]]:
        """By the guilty commit, the findings that need an open alert, worst first."""
        due = {
            commit: [each for each in found if each.is_present and not self._reason(each)]
            for commit, found in self._by_commit.items()
        }
        return {commit: found for commit, found in due.items() if found}

    def why_over(self, commit: str) -> str | None:
        """For an open alert that is not due."""
        found = self._by_commit.get(commit, [])
        if reason := next(filter(None, map(self._reason, found)), None):
            return f"Accepted: {reason}"
        if undone_at := next((each.undone_at for each in found if each.undone_at), None):
            return f"Recovered by {self._ancestry.label(undone_at)}."
        if commit not in self._ancestry:
            return "The commit is no longer on the branch."
        return "The results that showed it are gone, or are of a benchmark that has changed since."

    def _reason(self, finding: Finding) -> str | None:
        return self._accepted.reason(finding, self._ancestry.label)
