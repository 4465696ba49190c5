"""GitHub's REST interface through `gh api`. Text travels as JSON on standard input alone."""

import json
import re
import subprocess
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from pytensor_bench.system.errors import BenchError

# The most that a page can hold.
_PAGE = 100
_ACTIONS = "github-actions[bot]"


@dataclass(frozen=True)
class Repository:
    name: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.-]*/[\w.-]*\w[\w.-]*", self.name):
            raise BenchError(f"{self.name} is not a repository on GitHub. Write it as OWNER/NAME.")

    def all(self, path: str, **filters: str) -> list[Any]:
        """From every page."""
        found: list[Any] = []
        while len(found) % _PAGE == 0:
            query = urlencode({**filters, "per_page": _PAGE, "page": len(found) // _PAGE + 1})
            page = self.send("GET", f"{path}?{query}")
            if not page:
                break
            found += page
        return found

    def send(self, method: str, path: str, **fields: Any) -> Any:
        return self._ask(method, f"repos/{self.name}/{path}", path, fields)

    def _login(self) -> str:
        """Whose token gh has. That of GitHub Actions may not ask."""
        try:
            return self._ask("GET", "user", "user", {})["login"]
        except BenchError:
            return _ACTIONS

    def _ask(self, method: str, address: str, path: str, fields: dict[str, Any]) -> Any:
        command = ["gh", "api", "--method", method, address]
        try:
            done = subprocess.run(
                [*command, "--input", "-"] if fields else command,
                input=json.dumps(fields) if fields else "",
                capture_output=True,
                encoding="utf-8",
            )
        except FileNotFoundError:
            raise BenchError("gh is not on PATH. Install GitHub's command line.") from None
        if done.returncode:
            complaint = done.stderr.strip().partition("\n")[0]
            raise BenchError(
                f"GitHub refused {method} {path.partition('?')[0]} in {self.name}: {complaint}. "
                "Check GH_TOKEN and its permissions."
            )
        return json.loads(done.stdout)
