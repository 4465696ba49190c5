"""The options that several commands take, and how their values are read."""

import argparse
import dataclasses
import re
from pathlib import Path
from typing import Any

from pytensor_bench.cli.options import DEFAULT_TIMEOUT_SECONDS, Options
from pytensor_bench.environments import variations
from pytensor_bench.measure.catalogue import BACKENDS, COMPILING_METRICS, SUITES
from pytensor_bench.store.shards import Shard
from pytensor_bench.store.workspace import LIBRARY_CONFIGS
from pytensor_bench.system import limits

_SECONDS_IN = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}


def options_in(args: argparse.Namespace) -> Options:
    names = {field.name for field in dataclasses.fields(Options)}
    return Options(**{name: value for name, value in vars(args).items() if name in names})


def comparing_options_in(args: argparse.Namespace) -> Options:
    """With no selection, `compare` looks at the whole suite by its signatures."""
    args.only_affected |= not (
        args.patterns or args.suite or args.workload_files or args.pytest_paths
    )
    return options_in(args)


def add_repo(command: argparse.ArgumentParser) -> None:
    command.add_argument("--repo", metavar="URL_OR_PATH", help="the git history to use")


def add_library(command: argparse.ArgumentParser) -> None:
    explanation = "this library's releases and dispatch benchmarks, in place of PyTensor's"
    command.add_argument("--library", choices=LIBRARY_CONFIGS, help=explanation)


def add_selection(command: argparse.ArgumentParser, default_suite: str) -> None:
    _repeatable(command, "patterns", "-b", "--bench", metavar="REGEX", help="select, as asv does")
    command.add_argument("--suite", choices=SUITES, help=f"default: {default_suite}")
    _repeatable(
        command,
        "workload_files",
        "--workload",
        type=Path,
        metavar="FILE",
        help="your graph, in place of the suite",
    )
    _repeatable(command, "backends", "--backend", choices=BACKENDS, help="only this; repeatable")


def add_tests(command: argparse.ArgumentParser) -> None:
    explanation = "pytest-benchmark tests, in place of the suite; repeatable"
    _repeatable(command, "pytest_paths", "--pytest", metavar="PATH[::TEST]", help=explanation)
    explanation = "whose copy of the tests to run (default: the newer side's)"
    command.add_argument("--tests-from", metavar="REVISION", help=explanation)


def add_reports(command: argparse.ArgumentParser, with_page: bool = False) -> None:
    if with_page:
        command.add_argument("--html", type=Path, metavar="FILE", help="a page with flame graphs")
    for name, reader in (("json", "programs"), ("markdown", "a pull request")):
        command.add_argument(
            f"--{name}",
            dest=f"{name}_file",
            type=Path,
            metavar="FILE",
            help=f"the report, for {reader}",
        )


def add_pairing(command: argparse.ArgumentParser, default_budget: str = "none") -> None:
    command.add_argument(
        "--threshold",
        type=_threshold,
        metavar="PERCENT",
        help="the smallest change that counts "
        "(default: 3%% of time; 0.5%% of instructions, or 2%% on JAX and torch)",
    )
    command.add_argument(
        "--budget",
        type=_seconds,
        metavar="TIME",
        help=f"when to stop, such as 90s, 10m or 2h (default: {default_budget})",
    )


def add_soft_limit(command: argparse.ArgumentParser) -> None:
    explanation = "after which a series that looks unchanged is paired only to a bound of 8%%"
    command.add_argument("--soft-limit", type=_seconds, metavar="TIME", help=explanation)


def add_fresh(command: argparse.ArgumentParser) -> None:
    explanation = "make new pairs, whatever earlier commands have measured"
    command.add_argument("--fresh", dest="is_fresh", action="store_true", help=explanation)


def add_affected(command: argparse.ArgumentParser) -> None:
    explanation = "time only the series whose code differs; the default suite is then full"
    command.add_argument("--affected", dest="only_affected", action="store_true", help=explanation)


def add_timeout(
    command: argparse.ArgumentParser, default: float | None = DEFAULT_TIMEOUT_SECONDS
) -> None:
    command.add_argument(
        "--timeout",
        type=_seconds,
        default=default,
        metavar="TIME",
        help="after which a series counts as hung "
        f"(default: {f'{default:.0f}s' if default else '10m or more'})",
    )


def add_metric(command: argparse.ArgumentParser, counts: bool = True) -> None:
    choices = ("time", *["instructions"] * counts, *COMPILING_METRICS)
    explanation = "the last three are for --workload, --pytest and PyMC models (default: time)"
    command.add_argument("--metric", choices=choices, default="time", help=explanation)


def add_requirements(command: argparse.ArgumentParser) -> None:
    for side in ("base", "head"):
        add_requirement(command, f"--{side}-with", f"{side}_with")


def add_requirement(command: argparse.ArgumentParser, flag: str, name: str) -> None:
    explanation = "another version of a package, such as jax==0.8.1; repeatable"
    _repeatable(command, name, flag, type=variations.parse, metavar="REQUIREMENT", help=explanation)


def add_shard(command: argparse.ArgumentParser) -> None:
    explanation = "do share I of N, for `merge` to join"
    command.add_argument("--shard", type=_shard, default=Shard(), metavar="I/N", help=explanation)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def _repeatable(command: argparse.ArgumentParser, name: str, *flags: str, **settings: Any) -> None:
    command.add_argument(*flags, dest=name, action="append", default=[], **settings)


def _shard(text: str) -> Shard:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= limits.SHARDS:
        raise argparse.ArgumentTypeError(
            f"{text} is not a share such as 2/3, counted from 1, of at most {limits.SHARDS}"
        )
    return Shard(int(match[1]), int(match[2]))


def _seconds(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*) ?(s|m|min|h|)", text)
    if not match or not float(match[1]):
        raise argparse.ArgumentTypeError(f"{text} is not a time such as 90s, 10m or 2h")
    return float(match[1]) * _SECONDS_IN[match[2]]


def _threshold(text: str) -> float:
    """Below 1, a bare number could be a fraction or a percentage. Nobody means 0.05%."""
    match = re.fullmatch(r"(\d*\.?\d+)(%?)", text)
    if not match or not 0 < float(match[1]) <= 10_000:
        raise argparse.ArgumentTypeError(f"{text} is not a percentage above 0, such as 5%")
    number = float(match[1])
    if not match[2] and 0.25 < number < 1:
        raise argparse.ArgumentTypeError(f"write {text}% or {100 * number:g}%, whichever you mean")
    return number if not match[2] and number < 1 else number / 100
