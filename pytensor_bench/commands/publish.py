import os
import shlex
import sys
from pathlib import Path

from pytensor_bench.asv_bridge import configs
from pytensor_bench.asv_bridge.running import Ledger
from pytensor_bench.errors import BenchError
from pytensor_bench.workspace import COMMITS_CONFIG, RELEASES_CONFIG, Workspace


def publish(repo: str | None) -> int:
    """Each history that has results, or with a repository only the commits."""
    workspace = Workspace.required()
    names = [COMMITS_CONFIG] if repo else [RELEASES_CONFIG, COMMITS_CONFIG]
    loaded = {name: configs.load(workspace, name) for name in names}
    measured = [name for name in names if any(Path(loaded[name].results_dir).glob("*/*-*.json"))]
    if not measured:
        raise BenchError(f"{workspace.root} has no results yet. Run `pytensor-bench run` first.")
    for name in measured:
        ledger = Ledger(loaded[name], repo)
        ledger.history.update()
        ledger.publish()
        announce(ledger.site, workspace.root / name)
    return 0


def announce(site: Path, config: Path) -> None:
    asv = Path(sys.executable).with_name("asv")
    command = shlex.join([_short(asv), "preview", "--config", _short(config)])
    print(f"\nThe site is in {_short(site)}{os.sep}. To see it: {command}")


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
