"""Every public name of a release can still be imported, and called as it was then."""

import importlib
import pkgutil
from pathlib import Path

import pytest

from tests.released.interface import parameters

RECORDS = sorted(Path(__file__).parent.glob("names-*.txt"))


def complaint(line):
    path, bracket, listed = line.partition("(")
    try:
        thing = pkgutil.resolve_name(path) if ":" in path else importlib.import_module(path)
    except (ImportError, AttributeError) as error:
        return f"{path}: {error}"
    then, now = listed.rstrip(")").replace(",", "").split(), parameters(thing) or []
    kept = [new in (old, f"{old}=") for old, new in zip(then, now, strict=False)]
    are_optional = all(each[-1] == "=" or each[0] == "*" for each in now[len(then) :])
    if bracket and not (len(kept) == len(then) and all(kept) and are_optional):
        return f"{line} now takes {now}"
    return None


@pytest.mark.parametrize("record", RECORDS, ids=lambda path: path.stem)
def test_each_released_name_is_in_its_place_and_takes_what_it_took(record):
    lines = record.read_text().splitlines()
    assert len(lines) > 700
    assert list(filter(None, map(complaint, lines))) == []


@pytest.mark.parametrize(
    "line",
    [
        "pytensor_bench.nowhere",
        "pytensor_bench.units:nothing",
        "pytensor_bench.units:count(number)",
        "pytensor_bench.units:count(noun, number)",
        "pytensor_bench.units:count(number, noun=)",
        "pytensor_bench.units:count(number, noun, plural)",
    ],
)
def test_a_lost_name_or_parameter_is_noticed(line):
    assert complaint(line)
