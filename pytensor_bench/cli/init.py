import json
import shlex
import sys
from pathlib import Path
from typing import Any

from pytensor_bench.cli.example import add_example
from pytensor_bench.revisions import git
from pytensor_bench.revisions.history import CommitHistory, is_url
from pytensor_bench.store.workspace import COMMITS_CONFIG, LIBRARY_CONFIGS, RELEASES_CONFIG
from pytensor_bench.system import bundle, limits
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.redaction import shown
from pytensor_bench.system.storage import write_atomically

_COPIED = (
    RELEASES_CONFIG,
    *LIBRARY_CONFIGS.values(),
    "html/index.html",
    "workloads/README.md",
    "accepted.toml",
)
_IGNORED = "/.asv/\n/example-results/\n/html/*/\n/html/published.js\n"


def init(folder: Path, repo: str | None, has_example: bool = False) -> int:
    """Write what is missing. A file that is there is never replaced."""
    config = json.loads((bundle.ROOT / COMMITS_CONFIG).read_bytes())
    if repo:
        config |= _settings_for(repo)
    files = {name: (bundle.ROOT / name).read_text(encoding="utf-8") for name in _COPIED}
    files |= {COMMITS_CONFIG: json.dumps(config, indent=4) + "\n", ".gitignore": _IGNORED}
    existing = folder / COMMITS_CONFIG
    if repo and existing.is_file():
        advice = "Edit it, or name another folder."
        limits.check_size(existing, limits.SETTINGS_BYTES, advice)
        if existing.read_text("utf-8", "replace") != files[COMMITS_CONFIG]:
            raise BenchError(f"{existing} exists with other settings. {advice}")
    for name, text in files.items():
        if not (folder / name).exists():
            write_atomically(folder / name, text)
    print(f"The workspace is ready. In {folder}, use either of these:")
    for program in ("pytensor-bench", "asv"):
        path = str(Path(sys.executable).with_name(program))
        print(" ", shlex.join([path, "run", "-b", "Fibonacci", config["branches"][0] + "^!"]))
    if has_example:
        add_example(folder.resolve())
    return 0


def _settings_for(repo: str) -> dict[str, Any]:
    history = CommitHistory(repo if is_url(repo) else str(Path(repo).expanduser()))
    branch = history.default_branch()
    if not git.lines(history.repo, "ls-tree", history.commit(branch), "pytensor/__init__.py"):
        raise BenchError(
            f"{shown(repo)} has no pytensor/__init__.py on {branch}. Name a clone of PyTensor."
        )
    return {
        "repo": repo if is_url(repo) else str(history.repo),
        "branches": [branch],
        "show_commit_url": history.commit_url or "revisions.html#",
    }
