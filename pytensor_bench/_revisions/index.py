"""Source archives from the package index that pip is configured to use."""

import ast
import functools
import re
import sys
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from packaging.version import InvalidVersion, Version

from pytensor_bench._system import cache, programs
from pytensor_bench._system.errors import BenchError

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage, PyPISimple

_TIMEOUT_SECONDS = 60
_SOURCE = r"\.tar\.gz"


@dataclass(frozen=True)
class Upload:
    version: Version
    time: datetime | None


def uploads(project: str, ending: str = _SOURCE) -> list[Upload]:
    """Every version with a file whose name ends in the pattern, yanked ones included."""
    return [Upload(version, file.upload_time) for version, file in _files(project, ending).items()]


def source_archive(project: str, version: Version) -> Path:
    """Download the archive on first use. The index's digest is checked where it gives one."""
    name = f"{project}-{version}"

    def download(folder: Path) -> None:
        from pypi_simple import DigestMismatchError

        file = _files(project, _SOURCE).get(version)
        if file is None:
            raise BenchError(
                f"The package index at {_host()} has no source archive of {project} {version}. "
                "Point pip's index-url at an index that has it."
            )
        try:
            _client().download_package(
                file, folder / "source.tar.gz", verify=bool(file.digests), timeout=_TIMEOUT_SECONDS
            )
        except (OSError, DigestMismatchError) as cause:
            raise _unreachable(f"download {name}", cause) from None

    return cache.entry("archives", name, download) / "source.tar.gz"


@functools.cache
def _files(project: str, ending: str) -> dict[Version, "DistributionPackage"]:
    import pypi_simple

    try:
        page = _client().get_project_page(project, timeout=_TIMEOUT_SECONDS)
    except (OSError, ValueError, pypi_simple.NoSuchProjectError) as cause:
        raise _unreachable(f"list {project}'s releases", cause) from None
    archives = {}
    for file in page.packages:
        if re.search(f"{ending}$", file.filename) and file.version:
            try:
                archives[Version(file.version)] = file
            except InvalidVersion:
                continue
    return archives


@functools.cache
def _client() -> "PyPISimple":
    # Imported late: it takes half a second, and most commands never need it.
    import pypi_simple

    settings = _pip_settings()
    client = pypi_simple.PyPISimple(settings.get("index-url", pypi_simple.PYPI_SIMPLE_ENDPOINT))
    client.s.verify = settings.get("cert", True)
    client.s.cert = settings.get("client-cert")
    if proxy := settings.get("proxy"):
        client.s.proxies = {"http": proxy, "https": proxy}
    return client


def _pip_settings() -> dict[str, str]:
    listing = programs.run(
        [sys.executable, "-m", "pip", "config", "list"], "pip can't read its own configuration."
    )
    lines = dict(line.split("=", 1) for line in listing.splitlines() if "=" in line)
    return {
        key.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")
        for key, value in lines.items()
        if key.startswith(section)
    }


def _host() -> str:
    # Only the host: the rest of the address may hold a password.
    address = urlsplit(_client().endpoint)
    return address.hostname or address.path


def _unreachable(job: str, cause: Exception) -> BenchError:
    return BenchError(
        f"Could not {job} from the package index at {_host()} ({type(cause).__name__}). "
        "Check the network, or set pip's index-url to an index that you can reach."
    )
