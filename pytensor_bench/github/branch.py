"""Keeping results on a branch of their own. The user's clone is never touched."""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pytensor_bench.revisions import git
from pytensor_bench.revisions.history import is_url
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.redaction import shown

_IDENTITY = ("-c", "user.name=pytensor-bench", "-c", "user.email=", "-c", "commit.gpgsign=false")


@dataclass(frozen=True)
class Branch:
    remote: str
    name: str

    @contextlib.contextmanager
    def checked_out(self) -> Iterator[Path]:
        """Its last commit, or an empty folder if there is no such branch yet."""
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            git.output(folder, "init")
            try:
                git.output(folder, "check-ref-format", self._ref)
                if git.lines(folder, "ls-remote", "--", self._address, self._ref):
                    git.output(folder, "fetch", "--depth=1", "--", self._address, self._ref)
                    git.output(folder, "checkout", "--detach", "FETCH_HEAD")
            except git.GitError:
                raise BenchError(
                    f"Could not read the branch {self.name} of {shown(self.remote)}. "
                    "Check the name, the address and git's credentials."
                ) from None
            yield folder

    def push(self, folder: Path) -> bool:
        """Never by force. False if it was refused, as when another push came first."""
        git.output(folder, "add", "--all", "--force")
        if not git.lines(folder, "status", "--porcelain"):
            return True
        git.output(folder, *_IDENTITY, "commit", "--no-verify", "--message", "Add results")
        try:
            git.output(folder, "push", "--", self._address, f"HEAD:{self._ref}")
        except git.GitError:
            return False
        return True

    @property
    def _ref(self) -> str:
        return f"refs/heads/{self.name}"

    @property
    def _address(self) -> str:
        return self.remote if is_url(self.remote) else str(Path(self.remote).resolve())
