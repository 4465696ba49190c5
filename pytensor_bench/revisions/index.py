"""Releases and their source archives, from wherever pip is set up to look."""

import functools
import gzip
import json
import re
import sys
import tempfile
import zipfile
import zlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from pytensor_bench.system import cache, programs
from pytensor_bench.system.errors import BenchError

_SOURCE = r"\.tar\.gz"
_ADVICE = "Check the network, or set pip's index-url to an index that you can reach."


@dataclass(frozen=True)
class Upload:
    version: Version
    time: datetime | None


def uploads(project: str, ending: str = _SOURCE) -> list[Upload]:
    """Every version with a file whose name ends in the pattern, yanked ones included."""
    return list({each.version: each for each in _files(project, ending).values()}.values())


def source_archive(project: str, version: Version) -> Path:
    """Download the archive on first use."""

    def download(folder: Path) -> None:
        names = [name for name, each in _files(project, _SOURCE).items() if each.version == version]
        if not names:
            raise BenchError(
                f"pip finds no source archive of {project} {version}. Point its index-url or its "
                "find-links at a place that has one."
            )
        _ask_pip(f"download {project} {version}", folder / "source.tar.gz", project, names[0])

    return cache.entry("archives", f"{project}-{version}", download, _unpacks) / "source.tar.gz"


def _unpacks(folder: Path) -> bool:
    """gzip has a checksum, so this also holds for a download that the cache has not listed."""
    try:
        return bool(gzip.decompress((folder / "source.tar.gz").read_bytes()))
    except (OSError, EOFError, zlib.error):
        return False


def _files(project: str, ending: str) -> dict[str, Upload]:
    found = {}
    for name, time in _listing(project).items():
        if re.search(f"{ending}$", name) and (version := _version_in(name, project)):
            found[name] = Upload(version, datetime.fromisoformat(time) if time else None)
    return found


def _version_in(filename: str, project: str) -> Version | None:
    """A page of links can hold any project's files."""
    parse = parse_wheel_filename if filename.endswith(".whl") else parse_sdist_filename
    try:
        name, version, *_ = parse(filename)
    except ValueError:
        return None
    return version if name == canonicalize_name(project) else None


@functools.cache
def _listing(project: str) -> dict[str, str | None]:
    """Each file's name, and its upload time where the index gives one."""
    with tempfile.TemporaryDirectory() as scratch:
        _ask_pip(f"list {project}'s releases", Path(scratch, "files.json"), project)
        return json.loads(Path(scratch, "files.json").read_bytes())


def _ask_pip(job: str, output: Path, *request: str) -> None:
    script = Path(__file__).with_name("ask_pip.py")
    programs.run(
        [sys.executable, "-P", script, _pip(), output, *request],
        f"Could not {job} from the package index. {_ADVICE}",
    )


def _pip() -> Path:
    """The one that every era gets. It is unpacked, so that Python can keep its bytecode."""
    # Imported late, since most commands never need it.
    from virtualenv.seed.wheels.embed import get_embed_wheel

    wheel = get_embed_wheel("pip", "{}.{}".format(*sys.version_info))
    assert wheel

    def unpack(folder: Path) -> None:
        with zipfile.ZipFile(wheel.path) as archive:
            archive.extractall(folder)

    return cache.entry("packages", wheel.path.stem, unpack)
