"""The folder of a site. A new site is built aside, and replaces only the files that we made."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from pytensor_bench.system import storage
from pytensor_bench.system.errors import BenchError

_LIST = ".pytensor-bench.json"
_SHOW = "showHistories("
_NOT_ALWAYS_MADE = [("commit", ".html"), ("explanations", ".html"), ("graphs", ".json")]


@contextlib.contextmanager
def replacing(site: Path) -> Iterator[Path]:
    """Yield a scratch folder. Its `new` becomes the site, unless the block fails."""
    if not site.name or (site.exists() and any(site.iterdir()) and not _is_ours(site)):
        raise BenchError(
            f"{site} holds other files than a site of pytensor-bench's. "
            'Set the config\'s "html_dir" to a new or an empty folder.'
        )
    scratch = site.with_name(f".{site.name}.draft")
    # What a killed publish has left.
    if (scratch / "old").exists() and not site.exists():
        (scratch / "old").rename(site)
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        yield scratch
        _add_users_files(site, scratch / "new")
        if site.exists():
            site.rename(scratch / "old")
        (scratch / "new").rename(site)
    finally:
        if site.exists() or not (scratch / "old").exists():
            shutil.rmtree(scratch, ignore_errors=True)
    _list_histories(site.parent)


def _is_ours(site: Path) -> bool:
    pages = ("overview.html", "index.json", "graphdisplay.js")
    return (site / _LIST).exists() or all((site / name).exists() for name in pages)


def _add_users_files(site: Path, new: Path) -> None:
    """Such as a CNAME, or the .git of a branch that is served."""
    made = _files(new)
    for name in sorted(_files(site) - _made_before(site, made) - {_LIST}):
        if (new / name).exists():
            raise BenchError(
                f"{site / name} is where the site has a file, and pytensor-bench did not make it. "
                "Move it, and publish again."
            )
        (new / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            (new / name).mkdir()
        else:
            shutil.copy2(site / name, new / name, follow_symlinks=False)
    (new / _LIST).write_text(json.dumps(sorted(made)), encoding="ascii")


def _made_before(site: Path, made_now: set[str]) -> set[str]:
    """Without a list, it is the files of the kinds that a site has, in the places that it has."""
    with contextlib.suppress(FileNotFoundError, ValueError):
        return set(json.loads((site / _LIST).read_bytes()))

    def kind(name: str) -> tuple[str, str]:
        return name.partition("/")[0], Path(name).suffix

    kinds = {*map(kind, made_now), *_NOT_ALWAYS_MADE}
    return {name for name in _files(site) if kind(name) in kinds}


def _files(folder: Path) -> set[str]:
    """With the links, and with each empty folder, whose name ends in a slash."""
    found: set[str] = set()
    for parent, folders, files in os.walk(folder):
        start = f"{parent}/".removeprefix(f"{folder}/")
        links = [name for name in folders if Path(parent, name).is_symlink()]
        found.update(start + name for name in files + links or [""] * (not folders))
    return found - {""}


def _list_histories(folder: Path) -> None:
    """For html/index.html, which can't look into its folder by itself."""
    script = folder / "published.js"
    if not script.exists() or script.read_bytes().startswith(_SHOW.encode()):
        names = sorted(
            p.parent.name for p in folder.glob("[!.]*/overview.html") if _is_ours(p.parent)
        )
        storage.write_atomically(script, f"{_SHOW}{json.dumps(names)});\n")
