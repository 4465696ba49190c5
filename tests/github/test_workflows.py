"""What can be said of the shipped YAML without running it."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests import tools
from tests.github import stand_ins
from tests.github.hub import SHIPPED

WORKFLOWS = [path for path in SHIPPED if path.name != "action.yml"]


def test_actionlint_finds_nothing():
    assert subprocess.call([tools.require("actionlint"), *WORKFLOWS]) == 0


def test_zizmor_finds_nothing():
    assert subprocess.call([Path(sys.executable).with_name("zizmor"), "--offline", *SHIPPED]) == 0


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_every_job_has_a_pinned_image_and_a_bound(path):
    workflow = yaml.safe_load(path.read_text())
    assert workflow["concurrency"]["group"] and "-latest" not in path.read_text()
    # A job that calls a workflow has that one's bound.
    assert all(job.get("timeout-minutes") or job["uses"] for job in workflow["jobs"].values())


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_the_stand_ins_know_every_input_that_is_given(path):
    document = yaml.safe_load(path.read_text())
    for job in document.get("jobs", {"": document.get("runs")}).values():
        for step in job.get("steps", ()):
            if (name := step.get("uses", "").partition("@")[0]).startswith("actions/"):
                known = inspect.signature(stand_ins.ACTIONS[name]).parameters
                assert set(step.get("with", ())) <= set(map(stand_ins.spelt, known))
