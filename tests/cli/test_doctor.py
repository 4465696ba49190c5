import shutil

from scripts.upstream import Upstream


def needs(done):
    return {each["name"]: each for each in done.data["needs"]}


def test_a_machine_that_runs_the_tests_lacks_nothing(shell):
    done = shell.report("doctor")
    assert done.returncode == 0
    assert {needs(done)[name]["status"] for name in ("g++", "git", "package index")} == {"ok"}


def test_each_thing_that_a_bare_machine_lacks_comes_with_its_fix(shell, tmp_path):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    repo = Upstream(tmp_path / "untagged")
    repo.release("3.1.1")
    repo.git("tag", "--delete", "rel-3.1.1")
    bare = {"PATH": tmp_path, "PYENV_ROOT": tmp_path, "RUNNER_TOOL_CACHE": "", "PIP_NO_INDEX": "1"}
    bare |= {"PYTENSOR_BENCH_CACHE": tmp_path / "cache", "PIP_FIND_LINKS": tmp_path / "cache"}
    done = shell.report("doctor", "--repo", repo.path, **bare)
    found = needs(done)
    [python, *_] = [n for n in found if n.startswith("Python") and found[n]["status"] == "missing"]
    fixes = {"g++": "Install it", python: "pyenv install", "package index": "index-url"}
    fixes |= {"release tags": "git fetch --tags", "valgrind": "Instructions can't be counted"}
    assert done.returncode == 1
    assert {name: fix in found[name]["fix"] for name, fix in fixes.items()} == dict.fromkeys(
        fixes, True
    )
    assert all(fix in " ".join(done.stdout.split()) for fix in fixes.values())
    assert not list(tmp_path.glob("cache/stacks/*"))
