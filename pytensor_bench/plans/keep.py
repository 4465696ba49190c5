"""Keeping the pairs that stock commands make, beside the raw times that they store."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pytensor_bench.measure import pairing
from pytensor_bench.model.series import Series
from pytensor_bench.stats.pairs import Pairs
from pytensor_bench.store import records


def add_pairs(
    results: Path, machine: str, base: str, head: str, new: Mapping[Series, Pairs]
) -> None:
    """They join any that the two commits have already."""
    for path in (results / machine).glob(f"{head[:8]}-*.json"):
        record = records.Record.read(path)
        for series, pairs in new.items():
            old = record.notes.pairs.get(base, {}).get(series.name)
            if old and (old.version, old.across_eras) == (pairs.version, pairs.across_eras):
                pairs = replace(old, log_ratios=old.log_ratios + pairs.log_ratios)
            else:
                # asv's --factor is 10% by default, which would hide smaller changes for good.
                usual = pairing.new_pairs(series, pairs.error_rate, pairs.across_eras).threshold
                pairs = replace(pairs, threshold=min(pairs.threshold, usual))
            record.notes.add_pairs(base, series.name, pairs)
        record.save_notes()
