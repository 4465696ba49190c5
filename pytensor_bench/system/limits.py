"""Sizes and counts beyond which input is refused at once. docs/reference.md lists them."""

from pathlib import Path

from pytensor_bench.system.errors import BenchError

SETTINGS_BYTES = 1 << 20
WORKLOAD_FILE_BYTES = 8 << 20
REPORT_BYTES = 256 << 20
WORKLOAD_FILES = 500
REVISIONS = 20_000
# As many jobs as a matrix of GitHub Actions can have.
SHARDS = 256


def check_size(path: Path, most_bytes: int, advice: str) -> None:
    if path.stat().st_size > most_bytes:
        raise BenchError(f"{path} is larger than {most_bytes >> 20} MiB. {advice}")


def check_count(number: int, most: int, things: str, advice: str) -> None:
    if number > most:
        raise BenchError(f"{number:,} {things} are more than the limit of {most:,}. {advice}")
