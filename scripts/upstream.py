"""A git repository like upstream's, made from source archives, for tests and for scripts/speed."""

import itertools
import shutil
import tarfile
import tempfile
from pathlib import Path

from packaging.version import Version

from pytensor_bench.revisions import git, index
from pytensor_bench.system import programs

# Upstream's repository has none of what a build adds to an archive, and `doc` is only large.
_LEFT_OUT = shutil.ignore_patterns("PKG-INFO", "*.egg-info", "scan_perform.c", "doc", "tests")
_UNRESOLVED_VERSION = 'def get_versions():\n    raise RuntimeError("only the tags know")\n'
_FIRST_SECOND = 1_780_000_000

# Where `Function` is from 3.0 on, and what makes each call hundreds of times slower there.
EXECUTOR = "pytensor/compile/executor.py"
SLOWDOWN = """
def dawdle():
    import time
    time.sleep(0.003)
Function.__call__ = (lambda call: lambda *a, **k: dawdle() or call(*a, **k))(Function.__call__)
"""


class Upstream:
    def __init__(self, path: Path) -> None:
        self.path, self._clock = path, itertools.count()
        path.mkdir(parents=True)
        self.git("init", "--initial-branch=main")

    def git(self, *arguments: str) -> str:
        settings = ["user.name=test", "user.email=", "commit.gpgsign=false", "tag.gpgsign=false"]
        options = [word for setting in settings for word in ("-c", setting)]
        # The same commits then have the same hashes in every run, and so share their installs.
        date = f"{_FIRST_SECOND + next(self._clock)} +0000"
        dated = git.environment() | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        command = ["git", "-C", str(self.path), *options, *arguments]
        return programs.run(command, f"git {arguments[0]} failed.", env=dated).strip()

    def commit(self, subject: str) -> str:
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def append(self, file: str, text: str, subject: str) -> str:
        with (self.path / file).open("a", encoding="utf-8") as stream:
            stream.write(f"\n{text}\n")
        return self.commit(subject)

    def release(self, version: str) -> str:
        """Replace the files with that release's, and tag the commit."""
        self.git("rm", "-r", "--quiet", "--ignore-unmatch", ".")
        archive_path = index.source_archive("pytensor", Version(version))
        with tempfile.TemporaryDirectory() as scratch, tarfile.open(archive_path) as archive:
            archive.extractall(scratch, filter="data")
            [tree] = Path(scratch).iterdir()
            shutil.copytree(tree, self.path, ignore=_LEFT_OUT, dirs_exist_ok=True)
        (self.path / "pytensor" / "_version.py").write_text(_UNRESOLVED_VERSION, encoding="utf-8")
        commit = self.commit(f"Release {version}")
        self.git("tag", "--annotate", "--message", version, f"rel-{version}")
        return commit
