"""Changes to asv's own page: a link to ours, legible tags, and scripts that need no network."""

import hashlib
import html
import json
import re
import tarfile
from pathlib import Path

from packaging.version import Version

from pytensor_bench.revisions import index
from pytensor_bench.system import console
from pytensor_bench.system.errors import BenchError

# The last release of asv whose source archive holds the libraries that its page uses.
_DONOR = Version("0.5.1")
_DONOR_SHA256 = "805fc3cc46c0bcf3e7baeaa16a12e4b92f1276c25490db4cb80fc541afa52bfc"
_LOCAL_NAMES = {
    "bootstrap.min.css": "bootstrap-3.1.0.min.css",
    "bootstrap.min.js": "bootstrap-3.1.0.min.js",
    "jquery-3.3.1.min.js": "jquery-3.3.1.min.js",
    "jquery.flot.categories.min.js": "jquery.flot-0.8.3.categories.min.js",
    "jquery.flot.min.js": "jquery.flot-0.8.3.min.js",
    "jquery.flot.orderBars.js": "jquery.flot.orderBars.js",
    "jquery.flot.selection.min.js": "jquery.flot-0.8.3.selection.min.js",
    "jquery.flot.time.min.js": "jquery.flot-0.8.3.time.min.js",
    "md5.min.js": "md5.js",
    "stupidtable.min.js": "stupidtable.js",
}
_REMOTE = re.compile(r'(src|href)="https://[^"]*/([^"/]+)" integrity="[^"]*" crossorigin="[^"]*"')
_NAVIGATION_END = '<li id="nav-li-graphdisplay">'
_LINK = '<li><a href="overview.html">Overview</a></li>'


def adapt(site: Path, commits: set[str]) -> None:
    _thin_out_tags(site / "index.json", commits)
    _free_the_back_button(site)
    path = site / "index.html"
    page = path.read_text(encoding="utf-8").replace(_NAVIGATION_END, _LINK + _NAVIGATION_END)
    try:
        _copy_libraries(site / "vendor")
    except BenchError as error:
        console.note(f"warning: The graphs will load their scripts from the network. {error}")
    else:
        page = _REMOTE.sub(lambda found: f'{found[1]}="vendor/{_LOCAL_NAMES[found[2]]}"', page)
    path.write_text(page, encoding="utf-8")


def _free_the_back_button(site: Path) -> None:
    """These pages add their sort order to the address as they load, which Back would undo."""
    for name in ("regressions.js", "summarylist.js"):
        script = (site / name).read_text("utf-8")
        mended = re.sub(r"location\.hash = (.*);", r"location.replace(\1);", script)
        (site / name).write_text(mended, "utf-8")


def _thin_out_tags(path: Path, commits: set[str]) -> None:
    """Where only releases were measured, the labels of the others would cover theirs."""
    data = json.loads(path.read_bytes())
    commit_of = {tag: data["revision_to_hash"][str(place)] for tag, place in data["tags"].items()}
    only_releases = commits <= set(commit_of.values())
    data["tags"] = {
        html.escape(tag.removeprefix("rel-")): place
        for tag, place in data["tags"].items()
        if commit_of[tag] in commits or not only_releases
    }
    path.write_text(json.dumps(data), encoding="utf-8")


def _copy_libraries(folder: Path) -> None:
    path = index.source_archive("asv", _DONOR)
    if hashlib.sha256(path.read_bytes()).hexdigest() != _DONOR_SHA256:
        raise BenchError(f"{path} is not the archive that was expected. Delete its folder.")
    folder.mkdir(exist_ok=True)
    with tarfile.open(path) as archive:
        for name in _LOCAL_NAMES.values():
            content = archive.extractfile(f"asv-{_DONOR}/asv/www/vendor/{name}")
            assert content is not None
            (folder / name).write_bytes(content.read())
