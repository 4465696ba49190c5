"""One issue for each alert. GitHub's own list says which exist, so a failed run can be repeated."""

import re
from collections.abc import Iterator

from pytensor_bench._store.watch_state import WatchState
from pytensor_bench.github.api import Repository
from pytensor_bench.reports.document import as_markdown

# Only those who can triage can set a label, so nobody else's issue is taken for an alert's.
LABEL = "performance-alert"
_MARK = re.compile(r"\A<!-- pytensor-bench alert (\S+) (\S+) -->")


def synchronise(repository: Repository, state: WatchState) -> Iterator[str]:
    """Say what was done. An issue that a maintainer has closed stays closed."""
    issues = {
        mark.groups(): issue
        for issue in repository.all("issues", labels=LABEL, state="all")
        if (mark := _MARK.match(issue["body"] or ""))
    }
    for commit, alert in state.alerts.items():
        body = f"<!-- pytensor-bench alert {commit} {alert.opened} -->\n{alert.body}"
        issue = issues.get((commit, alert.opened))
        if issue is None and not alert.closed:
            issue = repository.send("POST", "issues", title=alert.title, body=body, labels=[LABEL])
            yield f"Opened issue {issue['number']}: {alert.title}"
        elif issue is None or issue["state"] != "open":
            continue
        elif alert.closed:
            path = f"issues/{issue['number']}"
            repository.send("POST", f"{path}/comments", body=as_markdown([alert.why_closed or ""]))
            repository.send("PATCH", path, state="closed")
            yield f"Closed issue {issue['number']}: {alert.why_closed}"
        elif issue["body"].strip() != body.strip():
            repository.send("PATCH", f"issues/{issue['number']}", title=alert.title, body=body)
            yield f"Updated issue {issue['number']}: {alert.title}"
