"""A project's releases as a git repository, so that asv can walk them like any history.

Authors and dates are fixed, so every machine arrives at the same hashes. Indexes differ in the
later releases that they list, and in whether they date them. So such a release's hash comes from
its version alone, and `git replace` gives it its parent and its date.
"""

import tomllib
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from packaging.version import Version

from pytensor_bench.revisions import git, index, release_commits
from pytensor_bench.revisions.index import Upload
from pytensor_bench.revisions.revision import release_version
from pytensor_bench.system import bundle
from pytensor_bench.system.errors import BenchError

TITLES = {"pytensor": "PyTensor", "numpy": "NumPy", "torch": "torch", "onnxscript": "onnxscript"}
BRANCH, START = release_commits.BRANCH, release_commits.START


def known_uploads(project: str = "pytensor") -> list[Upload]:
    rows = _known(project)
    return [Upload(Version(row[0]), datetime.fromisoformat(f"{row[1]}T00:00Z")) for row in rows]


def current_uploads(project: str) -> list[Upload]:
    """PyTensor's need a source archive, and a library's a wheel for the Python that it runs on."""
    if project == "pytensor":
        return index.uploads(project)
    stack = tomllib.loads((bundle.ENVS / "libraries/stack.toml").read_text(encoding="utf-8"))
    return index.uploads(project, rf"(py3|cp{stack['python'].replace('.', '')})-.*\.whl")


def distribution_of(project: str, version: Version) -> str:
    """Early releases may have had another name."""
    named = {Version(row[0]): row[2] for row in _known(project) if len(row) > 2}
    return named.get(version, project)


def _known(project: str) -> list[list[str]]:
    name = "releases.txt" if project == "pytensor" else f"libraries/{project}.txt"
    lines = (bundle.ENVS / name).read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if not line.startswith("#")]


def extend(
    repo: Path,
    uploads: Iterable[Upload] = (),
    project: str = "pytensor",
    stored: Collection[str] = (),
) -> None:
    """Create the repository if need be, and append the releases that it lacks.

    `stored` has the first eight digits of each hash that results are stored under.
    """
    _refuse_if_foreign(repo)
    repo.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(repo.with_name(f"{repo.name}.lock")):
        if not git.is_repository(repo):
            git.output(repo.parent, "init", "--bare", f"--initial-branch={BRANCH}", repo.name)
        known = known_uploads(project)
        if git.find_commit(repo, START) is None:
            assert known[0].time is not None
            release_commits.write(
                repo,
                release_commits.empty_commit(
                    START, "Before the first release", known[0].time, None
                ),
            )
        if placed := release_commits.place(known, release_commits.dates_in(repo)):
            release_commits.write(
                repo,
                "".join(release_commits.tagged_commit(each, TITLES[project]) for each in placed),
            )
        _append_later(repo, known, list(uploads), TITLES[project], stored)


def _refuse_if_foreign(repo: Path) -> None:
    """Writing the releases would move the branch and the tags of a repository that is not ours."""
    refs = git.lines(repo, "for-each-ref", "--format=%(refname)") if git.is_repository(repo) else []
    if refs and START not in refs:
        raise BenchError(
            f"{repo} is a repository that pytensor-bench did not make. In a config for releases, "
            '"repo" must be a path that is free, such as .asv/releases.git.'
        )


def _append_later(
    repo: Path, known: list[Upload], uploads: list[Upload], title: str, stored: Collection[str]
) -> None:
    dates, tagged = release_commits.dates_in(repo), release_commits.hashes_in(repo, "tags")
    fixed = {each.version: dates[each.version] for each in known}
    listed = [each for each in _later_uploads(known, uploads) if each.version not in fixed]
    if not stored and all(each.version in tagged for each in listed):
        return
    # One that has left the index stays.
    kept = [Upload(version, date) for version, date in dates.items() if version not in fixed]
    later = sorted({each.version: each for each in (*listed, *kept)}.values(), key=_upload_order)
    placed, epoch = release_commits.place(later, fixed), datetime.fromtimestamp(0, UTC)
    alone = [release_commits.Placed(each.version, epoch, None, False) for each in placed]
    candidates = [tagged, release_commits.write_aside(repo, "alone", alone, title, fixed)]
    if stored:
        # Earlier releases of ours hashed the parent and the date too, if the index gave one.
        undated = sorted((Upload(each.version, None) for each in listed), key=_upload_order)
        candidates += [
            release_commits.write_aside(repo, name, release_commits.place(own, fixed), title, fixed)
            for name, own in (("dated", listed), ("undated", undated))
        ]
    hashes, stream = dict(tagged), ""
    for each in placed:
        own = [found[each.version] for found in candidates if each.version in found]
        name = hashes[each.version] = min(own, key=lambda commit: commit[:8] not in stored)
        assert each.parent
        stream += release_commits.version_commit(
            f"refs/placed/{name}", each, title, hashes[each.parent]
        )
    release_commits.write(repo, stream)
    release_commits.tag_all(repo, placed, hashes)


def versions_by_commit(repo: Path) -> dict[str, Version]:
    """A commit with several release tags gets the highest."""
    tags = git.tags(repo).items()
    found = [(version, commit) for name, commit in tags if (version := release_version(name))]
    return {commit: version for version, commit in sorted(found)}


def _later_uploads(known: list[Upload], uploads: Iterable[Upload]) -> list[Upload]:
    """New releases in the order of their upload, yanked ones too."""
    last = known[-1]
    assert last.time is not None
    later = [
        upload
        for upload in uploads
        if release_version(str(upload.version))
        and not upload.version.is_prerelease
        and upload.version > known[0].version
        and (upload.version > last.version or (upload.time and upload.time > last.time))
    ]
    return sorted(later, key=_upload_order)


def _upload_order(upload: Upload) -> tuple[datetime, Version]:
    return upload.time or datetime.max.replace(tzinfo=UTC), upload.version
