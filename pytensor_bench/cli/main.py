"""The entry point: it parses, calls, and turns errors into exit codes."""

import argparse
import importlib.metadata
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from pytensor_bench.cli import parsers
from pytensor_bench.system import console, failures, housekeeping
from pytensor_bench.system.errors import BenchError

_EXAMPLES = """examples:
  pytensor-bench run                               four releases, with a speed-up and a regression
  pytensor-bench compare main .                    in a clone of PyTensor: is my work slower?
  pytensor-bench bisect 3.0.7..3.4.1 -b Fibonacci.time_c
  pytensor-bench explain 3.1.1 3.1.2 -b Fibonacci.time_c
  pytensor-bench watch --repo ~/pytensor           for cron
  pytensor-bench backends --workload slow.py       your own graph on each backend

exit codes: 0 nothing is wrong; 1 something is slower, broken or wrong; 2 the job was not done"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BenchError(f"{message}. See `{self.prog} --help`.")


def main(arguments: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        args = parser().parse_args(arguments)
        if args.name not in ("cache", "doctor"):
            housekeeping.begin()
        return args.command(args)
    except BrokenPipeError:
        # Whoever read the output has gone, and Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except Exception as error:
        console.note(f"error: {failures.explain(error)}")
        return 2
    except KeyboardInterrupt:
        console.note("Interrupted. What was stored is kept.")
        return 130


def parser() -> argparse.ArgumentParser:
    root = _Parser(
        "pytensor-bench",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    version = importlib.metadata.version("pytensor-bench")
    root.add_argument("--version", action="version", version=f"%(prog)s {version}")
    commands = root.add_subparsers(required=True, metavar="COMMAND", dest="name", prog=root.prog)
    parsers.add_commands(commands)
    about = "Benchmarks across PyTensor's history, on airspeed velocity."
    root.description = f"{about}\n\n{parsers.overview(commands)}"
    root.usage, commands.help = "%(prog)s COMMAND ...", argparse.SUPPRESS
    return root
