from pathlib import Path

from pytensor_bench.asv_bridge import configs
from pytensor_bench.asv_bridge.project import Project
from pytensor_bench.store.workspace import COMMITS_CONFIG, Workspace
from pytensor_bench.system.errors import BenchError


def publish(repo: str | None) -> int:
    """Each history that has results, or with a repository only the commits."""
    workspace = Workspace.required()
    measured = [
        conf
        for name, conf in configs.load_all(workspace).items()
        if (not repo or name == COMMITS_CONFIG) and any(Path(conf.results_dir).glob("*/*-*.json"))
    ]
    if not measured:
        raise BenchError(f"{workspace.root} has no results yet. Run `pytensor-bench run` first.")
    for conf in measured:
        project = Project(conf, repo)
        with project.opened():
            project.publish()
        announce(project.site)
    return 0


def announce(site: Path) -> None:
    page = site / "overview.html"
    shown = page.relative_to(Path.cwd()) if page.is_relative_to(Path.cwd()) else page
    print(f"\nThe site is ready. Open {shown} in a browser.")
