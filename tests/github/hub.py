"""GitHub on this machine: act runs the YAML without Docker, and folders stand for the rest."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from pytensor_bench.revisions import git
from pytensor_bench.system import bundle
from scripts.upstream import Upstream
from tests.github import stand_ins

GITHUB = bundle.ROOT / ".github"
SHIPPED = [*GITHUB.glob("*/*.yml"), *GITHUB.glob("actions/*/action.yml")]
TOOL, TOOL_REF = "OWNER/pytensor-bench", "0" * 40


class Hub:
    def __init__(self, folder, variables, keeps=()):
        """`keeps` names the parts of the cache that outlive a job, to save time."""
        self.folder, self.home, self._runs = folder, folder / "home", 0
        self.repositories = folder / "github.com"
        self.home.mkdir(parents=True)
        rewrite = f'[url "{self.repositories.as_uri()}/"]\ninsteadOf = https://github.com/\n'
        (self.home / ".gitconfig").write_text(rewrite)
        # These would be looked for in the new home.
        settings = {"PYENV_ROOT": ".pyenv", "XDG_CONFIG_HOME": ".config"}
        settings |= {"PIP_CACHE_DIR": ".cache/pip", "MAMBA_ROOT_PREFIX": "micromamba"}
        self.variables = {name: str(Path.home() / path) for name, path in settings.items()}
        ours = ("GITHUB_", "RUNNER_", "PYTENSOR_BENCH_", "XDG_CACHE_HOME")
        self.variables |= {n: value for n, value in os.environ.items() if not n.startswith(ours)}
        self.variables |= variables | {"HOME": str(self.home), "GIT_ALLOW_PROTOCOL": "file"}
        self.variables |= {"HUB": str(folder), "HUB_KEEPS": " ".join(keeps)}
        self.variables |= {"ACT_DISABLE_VERSION_CHECK": "1"}
        self.tool = self._copy_of_this_project()
        self._actions = [f"{TOOL}@{TOOL_REF}={self.tool.path}", *self._stand_ins()]

    def repository(self, name):
        return Upstream(self.repositories / name)

    def run(self, workflow, event, repository, *options, payload=None, ref="main", again=False):
        """With `again`, the second attempt of the last run."""
        self._runs += not again
        (self.folder / "workflow.yml").write_text(workflow)
        (self.folder / "event.json").write_text(json.dumps(payload or {}))
        context = {
            "GITHUB_REPOSITORY": repository,
            "GITHUB_RUN_ID": self._runs,
            "GITHUB_RUN_ATTEMPT": 1 + again,
            "GITHUB_REF": ref if "/" in ref else f"refs/heads/{ref}",
            "SHA_REF": git.find_commit(self.repositories / repository, ref),
        }
        command = ["act", event, "--workflows=workflow.yml", "--eventpath=event.json", *options]
        command += ["--platform=ubuntu-24.04=-self-hosted", "--no-skip-checkout"]
        command += ["--no-cache-server", "--secret=GITHUB_TOKEN=made-up", "--action-offline-mode"]
        command += [f"--local-repository={each}" for each in self._actions]
        command += [f"--env={name}={value}" for name, value in context.items()]
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        print(done.stdout)
        assert "LocalRepositoryCache not matched" not in done.stdout
        done.id, done.artifacts = self._runs, self.folder / f"artifacts/{self._runs}"
        done.failed = re.findall(r"Failure - Main (.*?)(?: \[[\d.]+\w+\])?$", done.stdout, re.M)
        return done

    def _copy_of_this_project(self):
        tool = self.repository(TOOL)
        for name in git.lines(
            bundle.ROOT, "ls-files", "--cached", "--others", "--exclude-standard"
        ):
            if (bundle.ROOT / name).exists() and not name.startswith(("tests/", "docs/")):
                (tool.path / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(bundle.ROOT / name, tool.path / name)
        tool.commit("As it is here")
        return tool

    def _stand_ins(self):
        for name, function in stand_ins.ACTIONS.items():
            path = self.folder / name / "action.yml"
            path.parent.mkdir(parents=True)
            path.write_text(yaml.safe_dump(_action_for(function)))
        used = re.findall(r"uses: (actions/[\w-]+)\S*@(\w+)", "".join(map(Path.read_text, SHIPPED)))
        return [f"{name}@{ref}={self.folder / name}" for name, ref in set(used)]


def _action_for(function):
    defaults = {n: each.default for n, each in inspect.signature(function).parameters.items()}
    step = {
        "id": "step",
        "shell": "bash",
        "run": f'"{sys.executable}" "{stand_ins.__file__}" {function.__name__}',
        "env": {f"GIVEN_{n}": f"${{{{ inputs.{stand_ins.spelt(n)} }}}}" for n in defaults},
    }
    return {
        "inputs": {stand_ins.spelt(n): {"default": value} for n, value in defaults.items()},
        "outputs": {n: {"value": f"${{{{ steps.step.outputs.{n} }}}}"} for n in stand_ins.OUTPUTS},
        "runs": {"using": "composite", "steps": [step]},
    }
