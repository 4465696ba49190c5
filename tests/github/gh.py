"""A stand-in for `gh` that keeps issues and comments in a file, and records each call."""

import json
import os
import re
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit


def answer(state, method, path, query, fields):
    if match := re.fullmatch(r"issues/(\d+)/comments", path):
        items = state["comments"].setdefault(match[1], [])
    elif match := re.fullmatch(r"issues/(comments/)?(\d+)", path):
        comments = [each for own in state["comments"].values() for each in own]
        [item] = [
            each
            for each in (comments if match[1] else state["issues"])
            if each["id"] == int(match[2])
        ]
        item.update(fields)
        return item
    else:
        items = state[path]
    if method == "POST":
        number = 1000 + len(state["calls"])
        author = {"login": state.get("login", "github-actions[bot]")}
        if path == "issues" and not state.get("can_push", True):
            fields["labels"] = []
        items.append({"id": number, "number": number, "state": "open", "user": author, **fields})
        return items[-1]
    if "labels" in query:
        items = [each for each in items if query["labels"][0] in each["labels"]]
    if "creator" in query:
        items = [each for each in items if each["user"]["login"] == query["creator"][0]]
    size, page = min(100, int(query.get("per_page", [30])[0])), int(query.get("page", [1])[0])
    return items[(page - 1) * size : page * size]


if __name__ == "__main__":
    file = Path(os.environ["GH_STAND_IN"])
    state = json.loads(file.read_bytes())
    state["calls"].append(sys.argv[1:])
    if sys.argv[-1] == "user":
        if "login" not in state:
            sys.exit("gh: Resource not accessible by integration (HTTP 403)")
        print(json.dumps({"login": state["login"]}))
    elif sys.argv[1] == "api":
        _, _, method, address, *rest = sys.argv[1:]
        url, fields = urlsplit(address), json.load(sys.stdin) if rest else {}
        assert len(fields.get("body", "")) <= 65536
        print(
            json.dumps(
                answer(state, method, url.path.split("/", 3)[3], parse_qs(url.query), fields)
            )
        )
    file.write_text(json.dumps(state))
