"""A folder with an asv config, results and a site for each history, and the user's workloads."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pytensor_bench.measure.target import Sources, class_name
from pytensor_bench.system import bundle, limits
from pytensor_bench.system.errors import BenchError

COMMITS_CONFIG = "asv.conf.json"
RELEASES_CONFIG = "asv.releases.json"
LIBRARY_CONFIGS = {name: f"asv.{name}.json" for name in ("numpy", "torch", "onnxscript")}
ALL_CONFIGS = (RELEASES_CONFIG, COMMITS_CONFIG, *LIBRARY_CONFIGS.values())


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def nearest(cls) -> "Workspace | None":
        """The one around the current folder, or else the checkout that this code runs from."""
        for folder in (Path.cwd(), *Path.cwd().parents):
            if (folder / RELEASES_CONFIG).is_file():
                return cls(folder)
        return cls(bundle.ROOT) if bundle.IS_CHECKOUT else None

    @classmethod
    def nearest_or_bundled(cls) -> "Workspace":
        """For commands that store nothing."""
        return cls.nearest() or cls(bundle.ROOT)

    @classmethod
    def required(cls) -> "Workspace":
        if workspace := cls.nearest():
            return workspace
        raise BenchError(
            "This folder is not in a workspace, so results have nowhere to go. "
            "Make one with `pytensor-bench init DIR`, and run this there."
        )

    def sources(self, extra_files: Sequence[Path] = (), folder: str = "benchmarks") -> Sources:
        """Files that are named take the place of those in workloads/ that have the same name."""
        own = self.root / folder
        dropped = sorted((self.root / "workloads").glob("[!_.]*.py"))
        files = _by_class_name(dropped) | _by_class_name(extra_files)
        limits.check_count(len(files), limits.WORKLOAD_FILES, "workload files", "Remove some.")
        return Sources(own if own.is_dir() else bundle.BENCHMARKS, tuple(files.values()))


def _by_class_name(paths: Sequence[Path]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in paths:
        if not path.is_file():
            raise BenchError(f"There is no workload file {path}. Check the path.")
        limits.check_size(
            path, limits.WORKLOAD_FILE_BYTES, "Have build() load or generate its data."
        )
        if files.setdefault(class_name(path), path.resolve()) != path.resolve():
            raise BenchError(
                f"{files[class_name(path)]} and {path} would both be user.{class_name(path)}. "
                "Rename one."
            )
    return files
