"""asv's site with our page in it, built aside so that a failure leaves the old site standing."""

import copy
import shutil
import tempfile
from pathlib import Path
from typing import Any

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
        _publish(draft, range_spec, pull)
        repo = get_repo(conf)
        if isinstance(range_spec, str):
            in_range = set(repo.get_hashes_from_range(range_spec))
            stored = [record for record in stored if record.commit in in_range]
        status.write(Path(draft.html_dir), repo.history, stored, conf.show_commit_url)
        asv_pages.adapt(Path(draft.html_dir))
        if site.exists():
            shutil.move(site, Path(scratch, "old"))
        shutil.move(draft.html_dir, site)
