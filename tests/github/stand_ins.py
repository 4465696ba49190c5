"""Stand-ins for GitHub's own actions, with the habits of their source that can lose a night.

Each is a function whose parameters are the action's inputs. What GitHub would keep is in the folder
$HUB. It runs as a script: FUNCTION, with each input in a variable.
"""

import fnmatch
import hashlib
import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path


def checkout(ref="", path=".", fetch_depth="1", persist_credentials="true"):
    """One commit without tags, unless the depth is 0. A fork's is reached by its hash alone."""
    Path(path).mkdir(exist_ok=True)
    origin = f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['GITHUB_REPOSITORY']}"
    whole = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"]
    commit = ref or os.environ["GITHUB_SHA"]
    depth = whole if fetch_depth == "0" else [f"--depth={fetch_depth}"]
    for command in (
        ["init", "--quiet"],
        ["remote", "add", "origin", origin],
        ["fetch", "--quiet", "--no-tags", "origin", commit, *depth],
        ["checkout", "--quiet", "--detach", commit],
    ):
        subprocess.run(["git", "-C", path, *command], check=True)


def setup_python(python_version=""):
    """Every job that uses the cache starts with this, so here the runner is made new."""
    for part in (Path.home() / ".cache/pytensor-bench").glob("*/"):
        if part.name not in os.environ["HUB_KEEPS"].split():
            shutil.rmtree(part)


def cache_restore(path="", key="", restore_keys=""):
    """The branch's own caches, then the default branch's. The key, then the newest by a prefix."""
    _output("cache-primary-key", key)
    for ref in (os.environ["GITHUB_REF"], "refs/heads/main"):
        saved = sorted(_caches(ref, path).glob("*"), key=lambda each: -each.stat().st_mtime_ns)
        found = [each for each in saved if each.name == key]
        found += [e for prefix in restore_keys.split() for e in saved if e.name.startswith(prefix)]
        if found:
            subprocess.run(["tar", "-xPf", found[0]], check=True)
            print(f"Cache restored from key: {found[0].name}")
            return _output("cache-matched-key", found[0].name)
    print(f"Cache not found for input keys: {key}")


def cache_save(path="", key=""):
    """A key is never written twice."""
    archive = _caches(os.environ["GITHUB_REF"], path) / key
    present = [each for each in map(os.path.expanduser, path.split()) if Path(each).exists()]
    if present and not archive.exists():
        archive.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "--posix", "-cPf", archive, *present], check=True)
        print(f"Cache saved with key: {key}")


def upload_artifact(name="artifact", path="", if_no_files_found="warn", retention_days=""):
    """A name is taken only within one attempt. Hidden files and empty folders are left out."""
    source = Path(path).expanduser()
    root = source if source.is_dir() else source.parent
    files = [each.relative_to(root) for each in (source, *source.rglob("*")) if each.is_file()]
    files = [each for each in files if not any(part.startswith(".") for part in each.parts)]
    assert files or if_no_files_found != "error", "No files were found"
    folder = _artifacts() / f"{os.environ['GITHUB_RUN_ATTEMPT']}-{name}"
    assert not folder.exists(), "Conflict: an artifact with this name already exists"
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(root / file, folder / file)


def download_artifact(
    name="", pattern="*", path=".", merge_multiple="false", run_id="", github_token=""
):
    """The latest of each name. One that is alone gets no folder of its own."""
    latest = {e.name.partition("-")[2]: e for e in sorted(_artifacts(run_id).glob("*"))}
    found = fnmatch.filter(latest, name or pattern)
    assert found or not name, f"Artifact '{name}' not found"
    is_flat = name or merge_multiple == "true" or len(found) == 1
    for each in found:
        shutil.copytree(latest[each], Path(path, "" if is_flat else each), dirs_exist_ok=True)


def upload_pages_artifact(name="github-pages", path="_site", retention_days=""):
    upload_artifact(name, path, "error")


def deploy_pages(artifact_name="github-pages"):
    """It looks among the artifacts of every attempt."""
    found = list(_artifacts().glob(f"?-{artifact_name}"))
    assert len(found) == 1, f"Artifact count is {len(found)}"
    shutil.rmtree(_hub() / "pages", ignore_errors=True)
    shutil.copytree(found[0], _hub() / "pages")


ACTIONS = {
    "actions/checkout": checkout,
    "actions/setup-python": setup_python,
    "actions/cache/restore": cache_restore,
    "actions/cache/save": cache_save,
    "actions/upload-artifact": upload_artifact,
    "actions/download-artifact": download_artifact,
    "actions/upload-pages-artifact": upload_pages_artifact,
    "actions/deploy-pages": deploy_pages,
}
OUTPUTS = "cache-primary-key", "cache-matched-key"


def spelt(parameter):
    """As the action names that input."""
    return parameter if parameter == "artifact_name" else parameter.replace("_", "-")


def _hub():
    return Path(os.environ["HUB"])


def _artifacts(run=""):
    return _hub() / "artifacts" / (run or os.environ["GITHUB_RUN_ID"])


def _caches(ref, paths):
    """A cache is found only with the very paths that it was saved with."""
    return _hub() / "caches" / ref / hashlib.sha256(paths.encode()).hexdigest()[:8]


def _output(name, value):
    with Path(os.environ["GITHUB_OUTPUT"]).open("a") as outputs:
        print(f"{name}={value}", file=outputs)


if __name__ == "__main__":
    function = globals()[sys.argv[1]]
    function(**{n: os.environ[f"GIVEN_{n}"] for n in inspect.signature(function).parameters})
