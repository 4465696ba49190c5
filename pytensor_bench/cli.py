"""The command line. It only parses and calls."""

import argparse
import importlib.metadata
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from pytensor_bench import console
from pytensor_bench.arguments import (
    add_library,
    add_metric,
    add_pairing,
    add_repo,
    add_reports,
    add_requirement,
    add_requirements,
    add_selection,
    options_in,
    positive,
)
from pytensor_bench.commands.backends import backends
from pytensor_bench.commands.bisect import bisect
from pytensor_bench.commands.check import check
from pytensor_bench.commands.compare import compare
from pytensor_bench.commands.dispatch import dispatch
from pytensor_bench.commands.explain import explain
from pytensor_bench.commands.init import init
from pytensor_bench.commands.listing import list_series
from pytensor_bench.commands.publish import publish
from pytensor_bench.commands.run import run
from pytensor_bench.errors import BenchError

_EXAMPLES = """examples:
  pytensor-bench run                            four releases, with a speed-up and a regression
  pytensor-bench run 3.0.7..3.2.0 -b Fibonacci  a range of releases
  pytensor-bench run main~20..main --steps 5 --repo ~/pytensor
  pytensor-bench check ~/pytensor --suite core  a work tree, uncommitted changes included
  pytensor-bench backends --workload slow.py    your own graph on each backend

exit codes: 0 nothing is wrong; 1 something is slower, broken or wrong; 2 the job was not done"""
_REVISION = "a release, anything that git resolves, or a work tree (default: the newest)"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BenchError(f"{message}. See `{self.prog} --help`.")


def main(arguments: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        args = _parser().parse_args(arguments)
        return args.command(args)
    except BrokenPipeError:
        # Whoever read the output has gone, and Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except (BenchError, OSError) as error:
        console.note(f"error: {error}")
        return 2
    except KeyboardInterrupt:
        console.note("Interrupted. What was stored is kept.")
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        "pytensor-bench",
        description="Benchmarks across PyTensor's history, on airspeed velocity.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    version = importlib.metadata.version("pytensor-bench")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, job: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=job, description=f"{job[0].upper()}{job[1:]}.")
        add_repo(command)
        return command

    command = add("run", "measure with asv, publish, and print what changed")
    command.add_argument("names", nargs="*", metavar="RANGE_OR_REVISION", help="A..B leaves A out")
    command.add_argument("--steps", type=positive, metavar="N", help="N of them, evenly spaced")
    command.add_argument("--no-confirm", action="store_true", help="do not pair what moved")
    add_library(command)
    add_selection(command, "core, or quick when no revision is named")
    add_reports(command)
    command.set_defaults(command=lambda a: run(a.names, a.steps, not a.no_confirm, options_in(a)))

    command = add("compare", "give each benchmark a verdict, by paired measurement")
    command.add_argument("base", metavar="BASE")
    command.add_argument("head", metavar="HEAD")
    command.add_argument("--merge-base", action="store_true", help="from where HEAD left BASE")
    add_selection(command, "core")
    add_pairing(command, "30s, and 7s for each series")
    add_metric(command)
    add_requirements(command)
    add_reports(command)
    command.set_defaults(command=lambda a: compare(a.base, a.head, a.merge_base, options_in(a)))

    command = add("bisect", "find the commits that changed a benchmark, and explain them")
    command.add_argument("span", metavar="GOOD..BAD")
    command.add_argument("--no-explain", action="store_true", help="only name the commits")
    add_library(command)
    add_selection(command, "core")
    add_pairing(command, "none")
    add_metric(command)
    add_reports(command, with_page=True)
    command.set_defaults(command=lambda a: bisect(a.span, a.html, not a.no_explain, options_in(a)))

    command = add("explain", "say why one benchmark differs between two revisions")
    command.add_argument("base", metavar="BASE")
    command.add_argument("head", metavar="HEAD")
    add_selection(command, "none")
    add_pairing(command, "30s, and 7s for each series")
    add_requirements(command)
    add_reports(command, with_page=True)
    command.set_defaults(command=lambda a: explain(a.base, a.head, a.html, options_in(a)))

    for name, function, job in (
        ("check", check, "build every workload once and verify it, without timing"),
        ("backends", backends, "time each backend beside the direct implementations"),
        ("list", list_series, "name the benchmarks that a selection holds"),
    ):
        command = add(name, job)
        command.add_argument("revision", nargs="?", metavar="REVISION", help=_REVISION)
        add_selection(command, "full")
        if function is not list_series:
            add_reports(command)
        command.set_defaults(command=lambda a, call=function: call(a.revision, options_in(a)))

    command = add("dispatch", "time the dispatch layers of NumPy, torch and onnxscript")
    add_selection(command, "full")
    add_requirement(command, "--with", "head_with")
    add_reports(command)
    command.set_defaults(command=lambda a: dispatch(options_in(a)))

    command = add("publish", "build the site from stored results")
    command.set_defaults(command=lambda a: publish(a.repo))

    command = add("init", "make a workspace, in which stock asv commands work")
    command.add_argument("folder", type=Path, metavar="DIR")
    command.set_defaults(command=lambda a: init(a.folder, a.repo))
    return parser
