"""The entries of the feed."""

from dataclasses import dataclass

from pytensor_bench.analysis.blame import Group
from pytensor_bench.site.contents import Contents, page_of

_MOST_ENTRIES = 100


@dataclass(frozen=True)
class Entry:
    group: Group
    found: str
    link: str


def entries(contents: Contents) -> list[Entry]:
    """The last to be found come first, however old their commits are."""
    made = [Entry(g, _when_found(g, contents), _link(g.after, contents)) for g in contents.blamed]
    return sorted(made, key=lambda entry: entry.found, reverse=True)[:_MOST_ENTRIES]


def _when_found(group: Group, contents: Contents) -> str:
    if (alert := contents.watch.alerts.get(group.after)) and alert.opened:
        return alert.opened
    ends = group.before, contents.measured_from(group.after)
    records = [each for commit in ends for each in contents.timeline.records.get(commit or "", ())]
    times = filter(None, (each.notes.measured for each in records))
    return max(times, default=contents.date_of(group.after).isoformat())


def _link(commit: str, contents: Contents) -> str:
    """Few feed readers resolve a relative link."""
    if contents.address:
        return f"{contents.address.rstrip('/')}/{page_of(commit)}"
    return contents.history.address(commit) or page_of(commit)
