"""One issue for each alert. GitHub's own list says which exist, so a failed run can be repeated."""

import re
from collections import defaultdict
from collections.abc import Iterator

from pytensor_bench.github.api import Repository
from pytensor_bench.reports.document import as_markdown
from pytensor_bench.store.watch_state import WatchState

# Only those who can triage can set a label, so no stranger's issue is taken for an alert's.
LABEL = "performance-alert"
_MARK = re.compile(r"\A<!-- pytensor-bench alert (\S+) (\S+) -->")


def synchronise(repository: Repository, state: WatchState) -> Iterator[str]:
    """Say what was done. An issue that a maintainer has closed stays closed."""
    by_commit = defaultdict(list)
    # A maintainer may remove the label, and GitHub drops it from an author who can't push.
    ours = {
        issue["number"]: issue
        for sign in ({"labels": LABEL}, {"creator": repository._login()})
        for issue in repository.all("issues", state="all", **sign)
    }
    for issue in ours.values():
        if mark := _MARK.match(issue["body"] or ""):
            by_commit[mark[1]].append((mark[2], issue))
    for commit, alert in state.alerts.items():
        body = f"<!-- pytensor-bench alert {commit} {alert.opened} -->\n{alert.body}"
        # Two workspaces may each have seen it open, at times of their own.
        is_raised = any(opened >= alert.opened for opened, _ in by_commit[commit])
        still_open = [issue for _, issue in by_commit[commit] if issue["state"] == "open"]
        if not (is_raised or still_open or alert.closed):
            issue = repository.send("POST", "issues", title=alert.title, body=body, labels=[LABEL])
            yield f"Opened issue {issue['number']}: {alert.title}"
        for issue in still_open:
            path = f"issues/{issue['number']}"
            if alert.closed:
                comment = as_markdown([alert.why_closed or ""])
                repository.send("POST", f"{path}/comments", body=comment)
                repository.send("PATCH", path, state="closed")
                yield f"Closed issue {issue['number']}: {alert.why_closed}"
            elif issue["body"].strip() != body.strip():
                repository.send("PATCH", path, title=alert.title, body=body)
                yield f"Updated issue {issue['number']}: {alert.title}"
