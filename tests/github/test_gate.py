"""The two example workflows and their actions, in a repository that has just adopted them."""

import re
import shlex

import pytest

from pytensor_bench.revisions import git
from scripts.upstream import EXECUTOR
from tests.github.hub import GITHUB, TOOL, TOOL_REF

pytestmark = pytest.mark.slow

PYTENSOR = "pymc-devs/pytensor"
CRASH = "Function.__call__ = lambda *args, **kwargs: __import__('os').abort()"
GATE = (GITHUB / "examples/speed.yml").read_text() + (
    r"        with: {suite: quick, bench: 'Exp\.time_c', threshold: 100%}"
)


def test_a_forks_pull_request_starts_warm_fails_and_gets_a_comment_that_can_be_run(
    new_hub, github, shell
):
    hub = new_hub()
    repo = hub.repository(PYTENSOR)
    start = repo.release("3.1.1")
    pushed = hub.run(GATE, "push", PYTENSOR)
    assert pushed.returncode == 0 and pushed.stdout.count("Cache saved") == 2
    assert "compiled code of 1, 1 of them new" in pushed.stdout

    # A push that changes no code builds nothing, and saves no second copy of the environments.
    start = repo.commit("Quiet")
    quiet = hub.run(GATE, "push", PYTENSOR)
    assert "0 of them new" in quiet.stdout and quiet.stdout.count("Cache saved") == 1

    # No branch of the repository holds a fork's commit.
    repo.git("switch", "--detach")
    head = repo.append(EXECUTOR, CRASH, "Crash")
    repo.git("update-ref", "refs/pull/7/head", head)
    repo.git("update-ref", "refs/pull/7/merge", head)
    repo.git("switch", "main")
    base = repo.append(EXECUTOR, CRASH + "  # Too.", "Crash after the branch has left")
    pull = {"number": 7, "head": {"sha": head}, "base": {"sha": base}}
    event = {"payload": {"pull_request": pull}, "ref": "refs/pull/7/merge"}
    gate = hub.run(GATE, "pull_request", PYTENSOR, **event)
    assert gate.returncode == 1 and "1 broken" in gate.stdout
    assert gate.stdout.count("Cache restored") == 2 and "Cache saved" not in gate.stdout
    assert re.findall(r"Reading the code of .* on (\S+)", gate.stdout) == [head[:8]]
    for cold in ("Building the numpy2 environment", "Compiling pytensor/scan"):
        assert cold in pushed.stdout and cold not in gate.stdout
    assert "Fatal Python error: Aborted" in gate.stdout
    assert list(gate.artifacts.glob("1-pytensor-bench-logs/*.log"))

    github.set(pulls=[pull])
    finished = {"id": gate.id, "event": "pull_request", "conclusion": "failure", "head_sha": head}
    workflow = (GITHUB / "examples/speed-comment.yml").read_text()
    posted = hub.run(workflow, "workflow_run", PYTENSOR, payload={"workflow_run": finished})
    [comment] = github["comments"]["7"]
    assert posted.returncode == 0
    assert comment["body"].splitlines()[1] == "### Speed: 1 benchmark is broken"

    install, fetch, compare = re.search(r"```sh\n(.*?)\n```", comment["body"], re.S)[1].split("\n")
    assert install == f"pip install git+https://github.com/{TOOL}@{TOOL_REF}"
    git.output(hub.folder, "clone", "--no-local", "--no-tags", str(repo.path), "clone")
    shell.folder = hub.folder / "clone"
    git.output(shell.folder, "-c", f"include.path={hub.home}/.gitconfig", *fetch.split()[1:])
    assert start in compare and shell.bench(*shlex.split(compare)[1:]).returncode == 1


def test_an_event_that_would_hand_a_stranger_the_token_is_refused(new_hub):
    hub = new_hub()
    workflow = GATE.replace("  pull_request:", "  pull_request_target:")
    done = hub.run(workflow, "pull_request_target", TOOL)
    assert done.returncode == 1 and "Use it on pull_request and push alone" in done.stdout
    assert not (hub.home / ".cache/pytensor-bench").exists()
