"""Each command's arguments and examples, and the function that it calls."""

import argparse
import textwrap
from pathlib import Path
from typing import Any

from pytensor_bench.cli import arguments
from pytensor_bench.cli.affected import affected
from pytensor_bench.cli.arguments import comparing_options_in, options_in
from pytensor_bench.cli.backends import backends
from pytensor_bench.cli.bisect import bisect
from pytensor_bench.cli.cache import manage_cache
from pytensor_bench.cli.check import check
from pytensor_bench.cli.comment import comment
from pytensor_bench.cli.compare import compare
from pytensor_bench.cli.dispatch import dispatch
from pytensor_bench.cli.doctor import doctor
from pytensor_bench.cli.explain import explain
from pytensor_bench.cli.init import init
from pytensor_bench.cli.issues import raise_issues
from pytensor_bench.cli.listing import list_series
from pytensor_bench.cli.merge import merge
from pytensor_bench.cli.publish import publish
from pytensor_bench.cli.pull_push import USUAL_BRANCH, pull, push
from pytensor_bench.cli.run import run
from pytensor_bench.cli.warm import warm
from pytensor_bench.cli.watch import watch
from pytensor_bench.github.api import Repository
from pytensor_bench.github.branch import Branch

_REVISION = "a release, anything that git resolves, or a work tree"
# They come last in --help, under a heading of their own.
FOR_CI = ("warm", "comment", "merge", "pull", "push", "issues")


def add_commands(commands: Any) -> None:
    for add in (_add_judging, _add_tracking, _add_inspecting, _add_upkeep, _add_sharing):
        add(commands)


def overview(commands: Any) -> str:
    """argparse would list them all under one heading."""

    def lines(is_for_ci: bool) -> str:
        own = (each for each in commands.choices.items() if (each[0] in FOR_CI) == is_for_ci)
        return "\n".join(f"  {name:10}{' '.join(each.description.split())}" for name, each in own)

    return f"commands:\n{lines(False)}\n\ncommands for CI:\n{lines(True)}"


def _command(commands: Any, name: str, job: str, *examples: str) -> argparse.ArgumentParser:
    return commands.add_parser(
        name,
        description=textwrap.fill(f"{job[0].upper()}{job[1:]}.", 78),
        epilog="examples:\n" + "\n".join(f"  pytensor-bench {name} {each}" for each in examples),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def _add_judging(commands: Any) -> None:
    comparing = _command(
        commands,
        "compare",
        "give each benchmark a verdict, by paired measurement",
        "main . --markdown report.md",
        "main . --pytest tests/benchmarks/test_alloc.py --markdown table.md",
        "3.1.1 3.1.2 -b Fibonacci.time_c --metric instructions",
        "2.38.3 3.4.1 --workload model.py --backend numba --metric compile",
        "3.4.1 3.4.1 --backend jax --base-with jax==0.8.1",
    )
    arguments.add_affected(comparing)
    arguments.add_soft_limit(comparing)
    comparing.set_defaults(
        command=lambda a: compare(a.base, a.head, a.merge_base, comparing_options_in(a))
    )

    bisecting = _command(
        commands,
        "bisect",
        "find the commits that changed a benchmark, and explain them",
        "3.0.7..3.4.1 -b Fibonacci.time_c",
        "main~60..main --repo ~/pytensor --workload slow.py --markdown bug.md",
    )
    bisecting.add_argument("span", metavar="GOOD..BAD")
    bisecting.add_argument("--no-explain", action="store_true", help="only name the commits")
    explanation = "time even the commits whose code is identical"
    bisecting.add_argument("--time-all", action="store_true", help=explanation)
    arguments.add_library(bisecting)
    bisecting.set_defaults(
        command=lambda a: bisect(a.span, a.html, not a.no_explain, options_in(a), a.time_all)
    )

    explaining = _command(
        commands,
        "explain",
        "say why one benchmark differs between two revisions",
        "2.26.3 2.26.4 -b Exp.time_numba --html why.html",
    )
    explaining.set_defaults(command=lambda a: explain(a.base, a.head, a.html, options_in(a)))

    job = "say which benchmarks run different code on two revisions, without timing"
    affecting = _command(commands, "affected", job, "main .", "3.1.1 3.1.2 -b Fibonacci --diff")
    affecting.add_argument("--diff", action="store_true", help="show the code that differs")
    affecting.set_defaults(
        command=lambda a: affected(a.base, a.head, a.merge_base, a.diff, options_in(a))
    )
    arguments.add_repo(affecting)
    arguments.add_selection(affecting, "full")
    arguments.add_timeout(affecting)
    arguments.add_reports(affecting)

    for command in (comparing, affecting):
        command.add_argument("--merge-base", action="store_true", help="from where HEAD left BASE")
    for command in (comparing, explaining, affecting):
        command.add_argument("base", metavar="BASE", help=_REVISION)
        command.add_argument("head", metavar="HEAD", help="likewise")
        arguments.add_requirements(command)
    for command in (comparing, bisecting, explaining, affecting):
        arguments.add_tests(command)
        arguments.add_metric(command, counts=command in (comparing, bisecting))
    for command in (comparing, bisecting, explaining):
        arguments.add_repo(command)
        arguments.add_selection(
            command, {comparing: "full", bisecting: "core"}.get(command, "none")
        )
        arguments.add_pairing(command)
        arguments.add_fresh(command)
        arguments.add_timeout(command)
        arguments.add_reports(command, with_page=command is not comparing)


def _add_tracking(commands: Any) -> None:
    running = _command(
        commands,
        "run",
        "measure a range of revisions, publish the site, and print what changed",
        "3.0.7..3.2.0 -b Fibonacci",
        "main~20..main --steps 5 --repo ~/pytensor",
        "main~20..main --affected --repo ~/pytensor",
        "--library numpy",
    )
    running.add_argument("names", nargs="*", metavar="RANGE_OR_REVISION", help="A..B leaves A out")
    running.add_argument("--steps", type=arguments.positive, metavar="N", help="N, evenly spaced")
    arguments.add_metric(running, counts=False)
    running.add_argument("--no-confirm", action="store_true", help="raw times only, and no pairs")
    arguments.add_selection(running, "core, or quick when no revision is named")
    arguments.add_pairing(running)
    running.set_defaults(command=lambda a: run(a.names, a.steps, not a.no_confirm, options_in(a)))

    watching = _command(
        commands,
        "watch",
        "the scheduled job: measure what is new, confirm, bisect, alert and publish",
        "--repo ~/pytensor --budget 1h",
        "main --affected --shard 2/3",
    )
    watching.add_argument("revision", nargs="?", metavar="REVISION", help="default: the tip")
    arguments.add_selection(watching, "core")
    arguments.add_pairing(watching, "2h")
    watching.set_defaults(command=lambda a: watch(a.revision, options_in(a)))

    merging = _command(commands, "merge", "join the results of shards into these", "shards/*")
    merging.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="a shard's workspace")
    merging.set_defaults(command=lambda a: merge(a.folders, options_in(a)))

    for command in (running, watching):
        arguments.add_library(command)
        arguments.add_shard(command)
        arguments.add_affected(command)
    for command in (running, watching, merging):
        arguments.add_repo(command)
        arguments.add_reports(command)


def _add_inspecting(commands: Any) -> None:
    for name, function, job, example in (
        ("check", check, "build and verify every workload, without timing", ". --suite core"),
        ("backends", backends, "time each backend beside direct code", "--workload slow.py"),
        ("list", list_series, "name the benchmarks that a selection holds", "--suite core"),
    ):
        command = _command(commands, name, job, example)
        explanation = f"{_REVISION} (default: the newest)"
        command.add_argument("revision", nargs="?", metavar="REVISION", help=explanation)
        arguments.add_repo(command)
        arguments.add_selection(command, "full")
        arguments.add_metric(command, counts=False)
        if function is not list_series:
            arguments.add_reports(command)
        if function is not backends:
            arguments.add_tests(command)
        command.set_defaults(command=lambda a, call=function: call(a.revision, options_in(a)))
        if function is check:
            arguments.add_timeout(command, None)
            command.set_defaults(command=lambda a: check(a.revision, options_in(a), a.timeout))

    job = "time the dispatch in NumPy, torch and onnxscript"
    command = _command(commands, "dispatch", job, "-b ArrayFunction --with numpy==1.24.4")
    arguments.add_selection(command, "full")
    arguments.add_requirement(command, "--with", "head_with")
    arguments.add_reports(command)
    command.set_defaults(command=lambda a: dispatch(options_in(a)))


def _add_upkeep(commands: Any) -> None:
    command = _command(commands, "publish", "build the site from stored results", "")
    arguments.add_repo(command)
    command.set_defaults(command=lambda a: publish(a.repo))

    job = "make a workspace, in which stock asv commands work"
    command = _command(commands, "init", job, "~/bench --repo ~/pytensor", "~/bench --example")
    command.add_argument("folder", type=Path, metavar="DIR")
    arguments.add_repo(command)
    about = "also build a site from results that were recorded over PyTensor's releases"
    command.add_argument("--example", action="store_true", help=about)
    command.set_defaults(command=lambda a: init(a.folder, a.repo, a.example))

    job = "show or clear what can be built again; never the results"
    command = _command(commands, "cache", job, "", "--clear installs logs")
    command.add_argument("--clear", nargs="*", metavar="PART", help="these parts, or all")
    about = "for a hosted runner: also delete all that has been unused for an hour"
    command.add_argument("--shrink", action="store_true", help=about)
    command.set_defaults(command=lambda a: manage_cache(a.clear, a.shrink))

    job = "fill the cache with what `compare` needs of a base"
    command = _command(commands, "warm", job, "main")
    command.add_argument("revision", metavar="REVISION", help=_REVISION)
    arguments.add_repo(command)
    arguments.add_selection(command, "full")
    command.set_defaults(command=lambda a: warm(a.revision, options_in(a)))

    job = "say what this machine has and lacks, and how to get the rest"
    command = _command(commands, "doctor", job, "", "--repo ~/pytensor")
    arguments.add_repo(command)
    arguments.add_reports(command)
    command.set_defaults(command=lambda a: doctor(options_in(a)))


def _add_sharing(commands: Any) -> None:
    for name, function, job in (
        ("pull", pull, "merge the results on a branch into these"),
        ("push", push, "merge these results into a branch"),
    ):
        command = _command(commands, name, job, "https://github.com/OWNER/NAME")
        command.add_argument("remote", metavar="URL_OR_PATH")
        command.add_argument("--branch", default=USUAL_BRANCH, help="default: %(default)s")
        command.set_defaults(command=lambda a, call=function: call(Branch(a.remote, a.branch)))

    command = _command(commands, "issues", "keep an issue for each alert, through gh", "OWNER/NAME")
    command.add_argument("repository", type=Repository, metavar="OWNER/NAME")
    command.set_defaults(command=lambda a: raise_issues(a.repository))

    job = "put a comparison on its pull request, in one comment, through gh"
    command = _command(commands, "comment", job, "OWNER/NAME report.json --commit HASH")
    command.add_argument("repository", type=Repository, metavar="OWNER/NAME")
    command.add_argument("report", type=Path, metavar="REPORT", help="from compare --json")
    command.add_argument("--commit", required=True, metavar="HASH", help="the pull request's head")
    command.add_argument("--author", default="github-actions[bot]", help="whose token gh has")
    command.add_argument("--install", metavar="URL", help="where readers get this tool, for pip")
    command.set_defaults(
        command=lambda a: comment(a.repository, a.report, a.commit, a.author, a.install)
    )
