"""The command line of scripts/calibrate."""

import argparse
import functools
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from pytensor_bench.cli.arguments import positive
from pytensor_bench.reports.document import Table, as_text
from pytensor_bench.system import console
from pytensor_bench.system.errors import BenchError
from scripts.calibration import bisecting, comparing, nights, reports, steadiness
from scripts.calibration.comparing import Row
from scripts.calibration.laboratory import Laboratory

_CASES: dict[str, Callable[[Laboratory, argparse.Namespace], Iterator[Row]]] = {
    "quiet": lambda lab, a: comparing.false_alarms(lab, a.trials, under_load=False),
    "loaded": lambda lab, a: comparing.false_alarms(lab, a.trials, under_load=True),
    "time": lambda lab, a: comparing.detection(
        lab, a.trials, a.percent or [3, 5, 10], False, a.asv, a.threshold
    ),
    "instructions": lambda lab, a: comparing.detection(
        lab, a.trials, a.percent or [1], True, a.asv, a.threshold
    ),
    "bisect": lambda lab, a: bisecting.culprits(lab, a.trials, (a.percent or [8])[0], a.asv),
    "steady": lambda lab, a: steadiness.steady_history(lab),
    "asv-quiet": lambda lab, a: comparing.stock_false_alarms(lab, a.trials),
}
# These need no copy of PyTensor. Each is given the number of trials.
_SIMULATED: dict[str, Callable[[int], Iterator[Row]]] = {
    "simulated": reports.error_rates,
    "nights": lambda trials: nights.slowdowns(),
    "unchanged-years": nights.unchanged_years,
    "eventful-years": nights.eventful_years,
}


def main() -> int:
    cases = [*_CASES, *_SIMULATED]
    parser = argparse.ArgumentParser(
        "scripts/calibrate",
        description="Measure this machine's false alarms, and the slowdowns that it can detect, "
        "on a copy of PyTensor with real slowdowns patched in.",
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(cases)}")
    parser.add_argument("--threshold", metavar="PERCENT", help="for time and instructions")
    parser.add_argument("--trials", type=positive, default=20, help="for each case (default: 20)")
    parser.add_argument("--percent", type=float, action="append", help="a slowdown; repeatable")
    parser.add_argument("--asv", action="store_true", help="try stock asv on the same slowdowns")
    args = parser.parse_args()
    if unknown := [case for case in args.cases if case not in cases]:
        parser.error(f"there is no case {unknown[0]}; choose from {', '.join(cases)}")
    rows: list[Row] = []
    try:
        with tempfile.TemporaryDirectory() as scratch:
            lab = functools.cache(lambda: Laboratory(Path(scratch)))
            for case in args.cases or ["quiet", "loaded", "time"]:
                is_real = case in _CASES
                for row in _CASES[case](lab(), args) if is_real else _SIMULATED[case](args.trials):
                    console.note("; ".join(filter(None, row)))
                    rows.append(row)
    except BenchError as error:
        console.note(f"error: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
    finally:
        print(as_text([Table(["case", "tool", "found", "each took"], rows)]))
    return 0


if __name__ == "__main__":
    sys.exit(main())
