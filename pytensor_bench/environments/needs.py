"""What this machine has of all that measuring needs. Nothing large is installed to find out."""

import functools
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from pytensor_bench.environments import compiler, eras, interpreters, stale_tags
from pytensor_bench.revisions import git, index
from pytensor_bench.revisions.history import CommitHistory, is_url
from pytensor_bench.revisions.revision import _FETCH_TAGS
from pytensor_bench.system import cache, platforms, programs
from pytensor_bench.system.errors import BenchError

# With the second, only some benchmarks or some precision is lost.
OK, LIMITED, MISSING = "ok", "limited", "missing"
# For the first run, and for the whole suite with torch.
_LEAST_FREE_BYTES, _AMPLE_FREE_BYTES = 2 << 30, 10 << 30
_Finding = tuple[str, str, str]


@dataclass(frozen=True)
class Need:
    name: str
    status: str
    found: str
    fix: str


def examine(clone: str | None) -> list[Need]:
    looks: dict[str, Callable[[], _Finding]] = {"system": _system, "git": _git, "g++": _compiler}
    for version in sorted({era.python for era in (*eras.all_eras(), eras.of_libraries())}):
        looks[f"Python {version}"] = functools.partial(_python, version)
    looks |= {"package index": _index, "valgrind": _valgrind, "disk": _disk, "noise": _noise}
    if clone and not is_url(clone):
        looks["release tags"] = functools.partial(_tags, clone)
    with ThreadPoolExecutor() as threads:
        return list(threads.map(_need, looks, looks.values()))


def _need(name: str, look: Callable[[], _Finding]) -> Need:
    try:
        return Need(name, *look())
    except BenchError as error:
        return Need(name, MISSING, "", str(error))
    except OSError as error:
        return Need(name, MISSING, "", f"{error}. Set PYTENSOR_BENCH_CACHE to a writable folder.")


def _system() -> _Finding:
    lack = platforms.why_no_builds() or ""
    return LIMITED if lack else OK, " ".join(platforms.name()), lack


def _git() -> _Finding:
    return OK, git.lines(Path.cwd(), "version")[0], ""


def _compiler() -> _Finding:
    failure = f"g++ can't build a library. Reinstall it ({platforms.install_command('g++')})."
    compiler.try_building("#include <vector>", failure)
    return OK, programs.run([compiler.find(), "--version"], failure).partition("\n")[0], ""


def _python(version: str) -> _Finding:
    if python := interpreters._present(version):
        return OK, str(python), ""
    if tool := next(filter(shutil.which, ("uv", "micromamba")), None):
        return OK, f"{tool} will be asked for it", ""
    raise interpreters._not_found(version)


def _index() -> _Finding:
    if not (versions := [each.version for each in index.uploads("pytensor")]):
        fix = "Only a clone's commits can be measured. Give pip an index that has source archives."
        return LIMITED, "only wheels of PyTensor", fix
    return OK, f"PyTensor up to {max(versions)}", ""


def _valgrind() -> _Finding:
    loss = "Instructions can't be counted."
    fix = "Install it with its headers (apt install valgrind)."
    fix = fix if platforms.is_linux() else "That needs Linux."
    if not (program := shutil.which("valgrind")):
        return LIMITED, "", f"{loss} {fix}"
    try:
        headers = Path(program).resolve().parents[1] / "include"
        compiler.try_building("#include <valgrind/callgrind.h>", fix, "-idirafter", headers)
    except BenchError:
        return LIMITED, f"{program}, but g++ can't use its headers", f"{loss} {fix}"
    return OK, program, ""


def _disk() -> _Finding:
    cache.root().mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=cache.root()).close()
    free = shutil.disk_usage(cache.root()).free
    found = f"{free / 2**30:.1f} GB free for {cache.root()}"
    if free >= _AMPLE_FREE_BYTES:
        return OK, found, ""
    fix = (
        f"A first run needs {_LEAST_FREE_BYTES >> 30} GB, and the whole suite "
        f"{_AMPLE_FREE_BYTES >> 30} GB. Free some, or set PYTENSOR_BENCH_CACHE to another disk."
    )
    return LIMITED if free >= _LEAST_FREE_BYTES else MISSING, found, fix


def _noise() -> _Finding:
    if not (lacking := platforms.lacking()):
        return OK, "all protections", ""
    fix = "Measure while the machine is idle, or on Linux with glibc, which has them all."
    return LIMITED, f"lacks {'; '.join(lacking)}", fix


def _tags(clone: str) -> _Finding:
    history = CommitHistory(clone)
    if git.is_shallow(history.repo):
        return MISSING, "a shallow clone", f"Run `git fetch --unshallow --tags` in {clone}."
    revision = history.revision(history.commit(history.default_branch()))
    distance = stale_tags.distance(revision)
    found = f"{revision.version.public}, {distance:,} commits behind {history.default_branch()}"
    if distance > stale_tags.MOST_COMMITS_IN_A_RELEASE:
        return LIMITED, found, f"Later ones may be missing. Run `{_FETCH_TAGS}` in {clone}."
    stale_tags.check(revision, eras.fitting(revision.version)[0])
    return OK, found, ""
