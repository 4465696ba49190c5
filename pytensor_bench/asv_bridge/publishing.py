"""asv's site with our page in it, built aside so that a failure leaves the old site standing."""

import copy
import shutil
import tempfile
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.commands.publish import Publish
from asv.repo import get_repo

from pytensor_bench import records
from pytensor_bench.errors import BenchError
from pytensor_bench.site import asv_pages, status

_publish = Publish.run


def publish(conf: Any, range_spec: Any = None, pull: bool = True) -> None:
    site, results = Path(conf.html_dir).resolve(), Path(conf.results_dir)
    stored = records.read_all(results)
    if not stored:
        raise BenchError(f"There are no results in {results} yet. Run some benchmarks first.")
    site.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=site.parent) as scratch:
        draft = copy.copy(conf)
        draft.html_dir = str(Path(scratch, "new"))
        draft.results_dir = str(_without_unmeasured(conf, stored, Path(scratch, "results")))
        _publish(draft, range_spec, pull)
        repo = get_repo(conf)
        if isinstance(range_spec, str):
            in_range = set(repo.get_hashes_from_range(range_spec))
            stored = [record for record in stored if record.commit in in_range]
        status.write(Path(draft.html_dir), repo.history, stored, conf.show_commit_url)
        asv_pages.adapt(Path(draft.html_dir), {record.commit for record in stored})
        if site.exists():
            shutil.move(site, Path(scratch, "old"))
        shutil.move(draft.html_dir, site)


def _without_unmeasured(conf: Any, stored: list[records.Record], folder: Path) -> Path:
    """A copy of the results. asv would leave a blank in its grid for every other benchmark."""
    tried = {name.partition("(")[0] for record in stored for name in record.readings}
    kept = {name: each for name, each in Benchmarks.load(conf).items() if name in tried}
    shutil.copytree(conf.results_dir, folder)
    util.write_json(Benchmarks.get_benchmark_file_path(folder), kept, Benchmarks.api_version)
    return folder
