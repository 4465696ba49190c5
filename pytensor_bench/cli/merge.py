from collections.abc import Sequence
from pathlib import Path

from pytensor_bench.asv_bridge import configs
from pytensor_bench.asv_bridge.project import Project
from pytensor_bench.cli import conclusion
from pytensor_bench.cli.options import Options, concluded
from pytensor_bench.cli.publish import announce
from pytensor_bench.store import shards, watch_state
from pytensor_bench.store.formats import DamagedError
from pytensor_bench.store.merge import in_fixed_order
from pytensor_bench.store.merge import merge as merge_results
from pytensor_bench.store.shards import Manifest
from pytensor_bench.store.workspace import COMMITS_CONFIG, Workspace
from pytensor_bench.system import console
from pytensor_bench.system.errors import BenchError


def merge(folders: Sequence[Path], options: Options) -> int:
    """Each folder is a workspace, or its results/. What has arrived is merged whatever has not."""
    workspace = Workspace.required()
    roots = [each / "results" if (each / "results").is_dir() else each for each in folders]
    codes, used = [], set()
    for name, conf in configs.load_all(workspace).items():
        candidates = {root: root / Path(conf.results_dir).name for root in roots}
        sources = {root: path for root, path in candidates.items() if _holds_anything(path)}
        used |= set(sources)
        if sources:
            project = Project(conf, options.repo if name == COMMITS_CONFIG else None)
            with project.opened():
                codes.append(_merge_history(project, list(sources.values()), options))
    for folder, root in zip(folders, roots, strict=True):
        if root not in used:
            console.note(f"warning: {folder} holds no results.")
            codes.append(2)
    if not used:
        raise BenchError(
            "There is nothing to merge. Name the shards' workspaces, or their results/."
        )
    return max(codes)


def _holds_anything(results: Path) -> bool:
    return results.is_dir() or watch_state.folder_for(results).is_dir()


def _merge_history(project: Project, sources: list[Path], options: Options) -> int:
    manifests: list[Manifest] = []
    damaged = []
    for source in sources:
        try:
            manifests += filter(None, [Manifest.read(source)])
        except DamagedError:
            damaged.append(shards.file_for(source))
    damaged += [
        path
        for source in in_fixed_order(sources)
        for path in merge_results(source, project.results)
    ]
    complaints = [f"{path} is damaged, and is left out." for path in damaged]
    complaints += shards.complaints(manifests) if manifests else []
    failure = " ".join(complaints) or None
    if any(each.command == "watch" for each in manifests):
        tip = next((each.commits[-1] for each in manifests if each.commits), None)
        selected = {name for each in manifests for name in each.selected}
        return conclusion.conclude(project, tip, failure, options, selected)
    project.publish()
    announce(project.site)
    return concluded([], failure and f"{failure} The rest is merged.")
