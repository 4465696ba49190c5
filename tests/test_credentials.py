"""A made-up secret in an address must be in nothing that a command prints, stores or publishes."""

import contextlib
import json
import shutil
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytensor_bench.environments import variations
from pytensor_bench.revisions import git, index
from pytensor_bench.site import asv_pages
from pytensor_bench.store import records, watch_state
from pytensor_bench.system import cache, redaction
from scripts.upstream import EXECUTOR, Upstream

SECRET = "s3cret"
ADDRESS = f"http://{SECRET}1:{SECRET}2@{{}}/{SECRET}3/simple?token={SECRET}4"
REPORTS = "--json", "report.json", "--markdown", "report.md"
CRASH = "Function.__call__ = lambda *args, **kwargs: __import__('os').abort()"


def leaks(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in files if SECRET.encode() in path.read_bytes()]


def run(shell, *arguments, **variables):
    done = shell.bench(*arguments, **variables)
    assert SECRET not in done.output and not leaks(shell.folder)
    return done


def pushed(shell, folder, address=None, **variables):
    """A work tree of the branch, since git compresses its objects."""
    git.output(folder, "init", "--bare", "results.git")
    assert shell.call("push", address or folder / "results.git", **variables).returncode == 0
    git.output(folder, "clone", "--branch=results", "results.git", "branch")
    return folder / "branch"


@contextlib.contextmanager
def server(failure):
    """It lists one release, whose download fails in that way. It refuses git."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            page = f'<a href="/{SECRET}5/pytensor-3.1.2.tar.gz?sign={SECRET}6">a release</a>'
            if "/pytensor/" in self.path:
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.end_headers()
                self.wfile.write(page.encode())
            elif failure != "closed":
                self.send_error(failure)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as serving:
        threading.Thread(target=serving.serve_forever, args=[0.05]).start()
        try:
            yield ADDRESS.format(f"127.0.0.1:{serving.server_port}")
        finally:
            serving.shutdown()


@pytest.mark.slow
def test_a_remotes_secret_is_nowhere_while_it_answers_or_once_it_has_stopped(shell, tmp_path):
    repo = Upstream(tmp_path / "pytensor")
    repo.release("3.1.1")
    selection = "-b", "SharedUpdate.time_c"
    with server(403) as address:
        # A mirror of its own, and git takes the address for the folder.
        address += uuid.uuid4().hex
        options = "--repo", address, *REPORTS

        def answering(path):
            setting = {"KEY_0": f"url.{path.as_uri()}.insteadOf", "VALUE_0": address, "COUNT": "1"}
            return {f"GIT_CONFIG_{name}": value for name, value in setting.items()}

        answers, refuses = answering(repo.path), {"GIT_ALLOW_PROTOCOL": "http", "no_proxy": "*"}
        assert run(shell, "compare", "main", "main", *options, **refuses).returncode == 2
        assert run(shell, "watch", *selection, *options, **answers).returncode == 0
        repo.append(EXECUTOR, CRASH, "Crash")
        assert run(shell, "watch", *selection, *options, **answers).returncode == 1
        assert "--repo URL" in (shell.folder / "report.json").read_text()
        compared = run(shell, "compare", "main^", "main", *selection, *options, **answers)
        assert compared.returncode == 1
        assert run(shell, "publish", *options[:2], **answers).returncode == 0

        behind = run(shell, "watch", *selection, *options, **refuses)
        overview = (shell.folder / "html/commits/overview.html").read_text()
        assert behind.returncode == 2
        assert "The last watch failed" in overview and "Could not fetch http://127" in overview
        assert run(shell, "push", address, **refuses).returncode == 2
        branch = pushed(shell, tmp_path, address, **answering(tmp_path / "results.git"))
    mirror = cache.root() / "mirrors" / cache.digest(address)
    assert list(mirror.iterdir()) and not leaks(branch, mirror, cache.root() / "logs")
    shutil.rmtree(mirror)


@pytest.mark.parametrize("failure", [404, "closed"])
def test_an_indexs_secret_is_nowhere_when_a_download_fails(shell, on_release, tmp_path, failure):
    own = tmp_path / "cache"
    for entry in (index._pip(), index.source_archive("asv", asv_pages._DONOR).parent):
        shutil.copytree(entry, own / entry.relative_to(cache.root()))
    (own / "stacks").symlink_to(on_release("3.1.2").install.stack.folder.parent)
    with server(failure) as address:
        pip = {"INDEX_URL": address.replace("?token=", "/"), "EXTRA_INDEX_URL": address}
        pip |= {"CONFIG_FILE": "/dev/null", "FIND_LINKS": "", "RETRIES": "1", "VERBOSE": "2"}
        variables = {f"PIP_{name}": value for name, value in pip.items()}
        variables |= {"PYTENSOR_BENCH_CACHE": str(own), "no_proxy": "*"}
        done = run(shell, "watch", "3.1.2", *REPORTS, **variables)
        assert (done.returncode, "Could not download pytensor 3.1.2" in done.stderr) == (2, True)
    # The index has gone altogether.
    assert run(shell, "doctor", *REPORTS, **variables).returncode == 1
    assert "Could not download" in (shell.folder / "html/releases/overview.html").read_text()
    assert list(own.glob("logs/*")) and not leaks(own / "logs", pushed(shell, tmp_path))


def test_results_that_hold_a_secret_are_clean_on_the_site_and_once_they_are_written(
    shell, made, tmp_path
):
    shell.folder, address = made.folder, ADDRESS.format("127.0.0.1")
    said = f"pip failed (404 for url: {address}. Max retries exceeded with url: /{SECRET}/x)"
    made.describe(["a.B.time_c"])
    path = made.store(0, {"a.B.time_c": lambda _: None})
    path.write_text(
        path.read_text().replace("it crashed", said).replace('"format": 3', '"format": 2')
    )
    prose = address.replace("://", ":&#8203;//").replace("@", "@&#8203;")
    body = f"It fails on {prose}\n```sh\ncompare --repo '{address}'\n```"
    alert = {"title": "Slower", "body": body, "benchmarks": []}
    state = {"format": 1, "ran": "2026", "failure": said, "alerts": {made.commits[0]: alert}}
    watch_state.folder_for(made.results).joinpath("state.json").write_text(json.dumps(state))
    assert shell.call("publish").returncode == 0 and not leaks(made.folder / "html")
    assert not leaks(pushed(shell, tmp_path))
    assert len(leaks(made.results.parent)) == 2
    assert shell.call("pull", tmp_path / "results.git").returncode == 0
    assert not leaks(made.results.parent)
    assert "pip failed (404" in records.Record.read(path).readings["a.B.time_c"].outcome.reason


def test_a_push_cleans_what_other_workspaces_have_left_on_the_branch(shell, made, tmp_path):
    made.describe(["a.B.time_c"])
    path = made.store(0, {"a.B.time_c": lambda _: None})
    said = path.read_text().replace("it crashed", ADDRESS.format("host"))
    old = Upstream(tmp_path / "old")
    shutil.copytree(made.results, old.path / "commits")
    theirs = old.path / path.relative_to(made.results.parent)
    theirs.write_text(said.replace('"format": 3', '"format": 2'))
    git.output(old.path, "branch", "results", old.commit("Add results"))
    path.unlink()
    shell.folder = made.folder
    assert leaks(old.path / "commits") and shell.call("push", old.path).returncode == 0
    git.output(old.path, "checkout", "results")
    assert theirs.exists() and not leaks(old.path / "commits")


@given(
    st.sampled_from(
        ["{}@host/x", "me:{}@host", "me:a/{}@host/x", "host/{}/x", "host/a@{}/x", "host?{}"]
    ),
    st.text("ab:%-_.=+!$", max_size=3),
    st.sampled_from(["{}", "fatal: '{}': no", "({})", "from {}, and"]),
)
def test_wherever_the_secret_is_in_an_address(form, rest, sentence):
    address = "https://" + form.format(SECRET + rest)
    assert SECRET not in redaction.shown(address)
    assert SECRET not in redaction.without_addresses(sentence.format(address))
    assert SECRET not in redaction.redacted(sentence.format(f"--repo {address}"))


@pytest.mark.parametrize("form", ["{0}@host:team/{0}/x.git", "file:///{0}/x.git"])
def test_other_forms_of_a_remote(shell, form):
    address = form.format(SECRET)
    # ssh is never started, and a stand-in answers as a server does.
    ssh = "sh -c 'echo \"fatal: no $*\" >&2; false' ssh"
    done = run(shell, "compare", "main", "main", "--repo", address, GIT_SSH_COMMAND=ssh)
    assert (done.returncode, "Could not reach" in done.stderr) == (2, True)
    assert not leaks(cache.root() / "logs")
    assert redaction.redacted(f"compare --repo {address} main") == "compare --repo URL main"


def test_the_address_of_a_wheel():
    requirement = variations.parse(f"jax@{ADDRESS.format('host')}")
    assert redaction.redacted(f"--head-with '{requirement}'") == "--head-with 'jax @ http://host/…'"


@pytest.mark.parametrize(
    "text",
    [
        "compare --repo https://github.com/pymc-devs/pytensor main",
        "compare --repo /home/me/pytensor",
        f"<https://git.example.org/pytensor/commit/?id={'a' * 40}>",
        "See https://numba.readthedocs.io/en/stable/, and mail me@example.org",
    ],
)
def test_what_can_hold_no_secret_stays_as_it_is(text):
    assert redaction.redacted(text) == text
