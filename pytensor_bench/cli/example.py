"""The recorded results that come with the package, as a site of their own."""

from pathlib import Path

from pytensor_bench.asv_bridge import configs
from pytensor_bench.asv_bridge.project import Project
from pytensor_bench.cli.publish import announce
from pytensor_bench.revisions import archives
from pytensor_bench.store.workspace import RELEASES_CONFIG, Workspace
from pytensor_bench.system import bundle

ARCHIVE = bundle.ROOT / "example.tar.xz"
# No config names these, so no other command reads them or writes to them.
_RESULTS, _SITE = "example-results", "html/example"


def add_example(folder: Path) -> None:
    archives.write(archives.of_file(ARCHIVE), folder / _RESULTS)
    # The package's own config, since the workspace's may have been edited.
    conf = configs.load(Workspace(bundle.ROOT), RELEASES_CONFIG)
    conf.repo = str(folder / Path(conf.repo).relative_to(bundle.ROOT))
    conf.results_dir, conf.html_dir = str(folder / _RESULTS / "releases"), str(folder / _SITE)
    conf.is_example = True
    project = Project(conf)
    project.publish()
    announce(project.site)
