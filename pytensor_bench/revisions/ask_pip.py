"""Have pip list a project's files, or fetch one, from wherever its settings say.

Its command line can do neither: `pip index` hides yanked releases, and `pip download` builds a
source archive. So this is `pip install` with another `run`, on the one pip that virtualenv pins.

It runs as a script: PIP_FOLDER OUTPUT PROJECT [FILENAME]
"""

import importlib
import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any


def main(pip_folder: str, output: str, project: str, filename: str = "") -> int:
    sys.path.insert(0, pip_folder)
    command = _internal("commands").create_command("install")

    def run(options: Any, _: Any) -> int:
        session = command.get_default_session(options)
        links = _links(command._build_package_finder(options, session), project)
        if filename:
            wanted = next(each for each in links if each.filename == filename)
            shutil.copyfile(_fetch(wanted, session), output)
        elif links:
            times = {e.filename: e.upload_time and e.upload_time.isoformat() for e in links[::-1]}
            Path(output).write_text(json.dumps(times), encoding="utf-8")
        else:
            print(f"ERROR: {_why_nothing(project, trouble)}", file=sys.stderr)
        return 0 if links else 1

    # pip would only whisper why it passes an index over.
    trouble: list[str] = []
    collector = _internal("index.collector")
    collector._handle_get_simple_fail = lambda link, reason, meth=None: trouble.append(str(reason))
    command.run = run
    # Every command that names a release lists them, and must not wait long without a network.
    patience = [] if filename else ["--retries", "1"]
    return command.main(["--no-input", "--disable-pip-version-check", *patience])


def _links(finder: Any, project: str) -> list[Any]:
    """All of them, before pip drops those that are for another Python or another platform."""
    links: list[Any] = []

    def keep(link_evaluator: Any, links_found: Any = (), **named: Any) -> list[Any]:
        links.extend(named.get("links", links_found))
        return []

    finder.evaluate_links = keep
    finder.find_all_candidates(project)
    # Among them are the indexes' own addresses, and the files of other projects in a folder.
    own = re.compile(re.sub(r"[-_.]+", "[-_.]+", project) + r"-\d", re.IGNORECASE)
    return [each for each in links if own.match(each.filename)]


def _fetch(link: Any, session: Any) -> str:
    """The index's digest is checked where it gives one."""
    prepare = _internal("operations.prepare")
    if link.is_file:
        return prepare.get_file_url(link, hashes=link.as_hashes()).path
    downloader = _internal("network.download").Downloader(session, "off")
    return prepare.get_http_url(link, downloader, hashes=link.as_hashes()).path


def _why_nothing(project: str, trouble: list[str]) -> str:
    return trouble[0] if trouble else f"no index or folder has a file of {project}"


def _internal(name: str) -> Any:
    return importlib.import_module(f"pip._internal.{name}")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
