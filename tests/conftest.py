"""The tests use the real cache, so a second run does not build the eras again."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from hypothesis import settings
from packaging.version import Version
from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import sync_playwright

from pytensor_bench.cli.init import init
from pytensor_bench.cli.main import main
from pytensor_bench.environments.installs import ensure_install
from pytensor_bench.measure import catalogue
from pytensor_bench.measure.target import Sources, Target
from pytensor_bench.revisions.revision import Release
from pytensor_bench.system import bundle, housekeeping
from scripts.generated import Generated
from scripts.upstream import Upstream
from tests import tools

FAULT = "pytensor-bench itself has failed"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Files with slow tests start first, so that no core is left waiting for one at the end."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)


class Shell:
    """A user's terminal in a workspace, with no way to answer a prompt or to reach GitHub."""

    def __init__(self, folder, repo=None):
        self.folder = folder
        init(folder, repo)

    def variables(self, **extra):
        fixed = {"PYTENSOR_BENCH_MACHINE": "bench", "GIT_ALLOW_PROTOCOL": "file", "COLUMNS": "200"}
        return os.environ | fixed | extra

    def run(self, program, *arguments, **variables):
        done = subprocess.run(
            [Path(sys.executable).with_name(program), *map(str, arguments)],
            cwd=self.folder,
            env=self.variables(**variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        done.output = done.stdout + done.stderr
        print(f"$ {program} {arguments}\n{done.output}")
        return done

    def bench(self, *arguments, **variables):
        done = self.run("pytensor-bench", *arguments, **variables)
        assert "Traceback" not in done.output and FAULT not in done.output
        return done

    def call(self, *arguments, **variables):
        """As `bench`, in this process, which saves the start and remembers each suite's series."""
        if "--workload" in arguments:
            # The test may have written the file anew.
            catalogue.all_series.cache_clear()
            catalogue._skips.cache_clear()
        out, errors = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.folder),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(errors),
            mock.patch.dict(os.environ, self.variables(**variables)),
            # Those two would take over this process.
            mock.patch.object(housekeeping, "begin"),
            mock.patch("signal.signal"),
        ):
            done = SimpleNamespace(returncode=main([*map(str, arguments)]))
        done.stdout, done.stderr = out.getvalue(), errors.getvalue()
        done.output = done.stdout + done.stderr
        print(f"$ {arguments}\n{done.output}")
        assert FAULT not in done.output
        return done

    def report(self, *arguments, **variables):
        """The command's outcome, with its JSON report."""
        file = self.folder / "report.json"
        file.unlink(missing_ok=True)
        done = self.bench(*arguments, "--json", file, **variables)
        done.data = json.loads(file.read_bytes())
        done.rows = {row.get("benchmark"): row for row in done.data.get("results", ())}
        return done

    def asv(self, *arguments, **variables):
        done = self.run("asv", *arguments, **variables)
        assert FAULT not in done.output
        return done


@pytest.fixture(scope="session")
def new_shell(tmp_path_factory):
    return lambda repo=None: Shell(tmp_path_factory.mktemp("work space, é"), repo)


@pytest.fixture
def shell(new_shell):
    return new_shell()


# Chromium would start processes for its own address bar with each page.
_BARE = "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"


@pytest.fixture(scope="session")
def browser():
    if not (chromium := tools.find("chromium")):
        with tools.lock():
            subprocess.run(
                [sys.executable, *["-m", "playwright", "install", "--only-shell", "chromium"]]
            )
    with sync_playwright() as playwright:
        try:
            launched = playwright.chromium.launch(executable_path=chromium, args=[_BARE])
        except PlaywrightError:
            if os.environ.get("CI"):
                raise
            pytest.skip("there is no Chromium: put one on PATH as chromium")
        yield launched


@pytest.fixture
def new_page(browser):
    """With the network off. Any error, dialog or request outside `inside` fails the test."""
    trouble, contexts = [], []

    def open_page(inside, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.route(
            lambda url: not url.startswith(inside),
            lambda route: (trouble.append(route.request.url), route.abort()),
        )
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not trouble


@pytest.fixture(scope="session")
def on_release(tmp_path_factory):
    """A target, whose suite can have further modules."""

    def make(version, modules=(), workload_files=()):
        benchmarks = bundle.BENCHMARKS
        if modules:
            benchmarks = shutil.copytree(benchmarks, tmp_path_factory.mktemp("own") / "benchmarks")
            for module in modules:
                shutil.copy(module, benchmarks)
        install = ensure_install(Release.of(Version(version)))
        return Target(install, Sources(benchmarks, tuple(workload_files)))

    return make


class GitHub:
    """What the stand-in for gh holds, and the variables that put it on PATH."""

    def __init__(self, folder):
        self._file, script = folder / "github.json", Path(__file__).parent / "github" / "gh.py"
        (folder / "gh").write_text(f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n')
        (folder / "gh").chmod(0o755)
        self.variables = {"PATH": f"{folder}:{os.environ['PATH']}", "GH_STAND_IN": str(self._file)}
        self.set()

    def set(self, **parts):
        self._file.write_text(
            json.dumps({"calls": [], "issues": [], "pulls": [], "comments": {}} | parts)
        )

    def __getitem__(self, part):
        return json.loads(self._file.read_bytes())[part]


@pytest.fixture
def github(tmp_path_factory):
    return GitHub(tmp_path_factory.mktemp("gh"))


@pytest.fixture
def made(tmp_path):
    """A workspace for made-up results, on a history of 14 commits."""
    return Generated(tmp_path / "bench", [f"Change {place}" for place in range(14)])


@pytest.fixture(scope="session")
def edited_release(tmp_path_factory):
    """A repository whose main has the release, and then a commit for each edit."""

    def make(release, edits):
        repo = Upstream(tmp_path_factory.mktemp("upstream") / "pytensor")
        repo.commits = [repo.release(release)]
        for edit in edits:
            repo.commits.append(edit.commits(repo, repo.commits[-1])[1])
        repo.git("checkout", "-B", "main")
        return repo

    return make
