"""The slowdowns that maintainers have reviewed and accepted, from accepted.toml."""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytensor_bench.model.finding import Finding
from pytensor_bench.model.verdict import Verdict
from pytensor_bench.revisions.revision import release_version
from pytensor_bench.system import limits
from pytensor_bench.system.errors import BenchError

FILE = "accepted.toml"
_KEYS = {"commit", "reason", "benchmarks"}


@dataclass(frozen=True)
class Acceptance:
    # A release, or the start of a hash. Its history may be another one than the one at hand.
    commit: str
    reason: str
    benchmarks: str = ""


@dataclass(frozen=True)
class Accepted:
    entries: tuple[Acceptance, ...] = ()

    @classmethod
    def read(cls, path: Path) -> "Accepted":
        if not path.exists():
            return cls()
        limits.check_size(path, limits.SETTINGS_BYTES, "Remove the entries that have recovered.")
        try:
            document = tomllib.loads(path.read_bytes().decode("utf-8-sig"))
        except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
            raise BenchError(f"{path} is not TOML in UTF-8: {error}. Repair it.") from None
        tables = document.pop("accepted", [])
        if document or not isinstance(tables, list):
            raise BenchError(f"{path} may hold only [[accepted]] tables. Repair it.")
        return cls(
            tuple(_acceptance(each, f"{path}, entry {n}") for n, each in enumerate(tables, 1))
        )

    def reason(self, finding: Finding, label: Callable[[str], str]) -> str | None:
        """Why it is accepted, if it is. A failure can't be. `label` gives a commit's release."""
        for each in self.entries if finding.verdict == Verdict.SLOWER else ():
            version = release_version(each.commit)
            is_named = any(
                label(commit) == str(version) if version else commit.startswith(each.commit)
                for commit in finding.commits or [finding.after]
            )
            if is_named and re.search(each.benchmarks, finding.series):
                return each.reason
        return None


def _acceptance(table: Any, place: str) -> Acceptance:
    if not isinstance(table, dict) or not all(isinstance(v, str) for v in table.values()):
        raise BenchError(f"{place}: each value must be a string in quotes. Repair it.")
    if unknown := sorted(set(table) - _KEYS):
        raise BenchError(f"{place}: there is no key {unknown[0]}. Use {', '.join(sorted(_KEYS))}.")
    if not table.get("reason", "").strip():
        raise BenchError(f"{place} has no reason. Say why the slowdown is accepted.")
    commit = table.get("commit", "").strip().lower()
    if not (release_version(commit) or re.fullmatch(r"[0-9a-f]{7,64}", commit)):
        raise BenchError(f"{place}: commit must be a release, or at least 7 letters of a hash.")
    try:
        re.compile(table.get("benchmarks", ""))
    except re.error as error:
        raise BenchError(f"{place}: benchmarks is not a regular expression: {error}.") from None
    return Acceptance(commit, table["reason"], table.get("benchmarks", ""))
