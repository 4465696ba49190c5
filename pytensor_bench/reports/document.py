"""A report as paragraphs and tables, which can be shown in a terminal or as Markdown."""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabulate import tabulate

from pytensor_bench import console
from pytensor_bench.errors import BenchError
from pytensor_bench.storage import write_atomically


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    # The positions of the columns that hold numbers.
    numeric: Sequence[int] = ()


Block = str | Table


@dataclass(frozen=True)
class Report:
    terminal: Sequence[Block]
    markdown: Sequence[Block]
    data: Mapping[str, Any]

    def deliver(self, json_file: Path | None, markdown_file: Path | None) -> None:
        """The files first, so that a closed pipe can't lose them."""
        if json_file:
            _write(json_file, json.dumps({"format": 1, **self.data}, indent=2))
        if markdown_file:
            _write(markdown_file, as_markdown(self.markdown))
        print(as_text(self.terminal), flush=True)


def as_text(blocks: Sequence[Block]) -> str:
    parts = (
        _table(block, "simple") if isinstance(block, Table) else textwrap.fill(block, 100)
        for block in blocks
    )
    return console.printable("\n\n".join(parts))


def as_markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(
        _table(block, "pipe") if isinstance(block, Table) else _literal(block) for block in blocks
    )


def quantity(value: float, unit: str = "seconds") -> str:
    if unit != "seconds":
        return f"{value / 2**20:.0f} MiB" if unit == "bytes" else f"{value:g} {unit}"
    scale, name = next(
        (pair for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if value >= 0.9995 * pair[0]),
        (1e-9, "ns"),
    )
    return f"{_three_digits(value / scale)} {name}"


def times(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 1 else f"{_three_digits(ratio)}x"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 or noun.endswith("s") else "s")


def listing(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())


def _three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def _table(table: Table, style: str) -> str:
    rows = table.rows
    if style == "pipe":
        rows = [[_literal(cell) for cell in row] for row in rows]
    sides = ["right" if i in table.numeric else "left" for i in range(len(table.headers))]
    text = tabulate(rows, table.headers, style, disable_numparse=True, colalign=sides)
    # Padding would only make a long Markdown table harder to store and to diff.
    return re.sub(r"-{4,}", "---", re.sub(r" {2,}", " ", text)) if style == "pipe" else text


def _literal(text: str) -> str:
    """Text that stays text: no markup, link, mention or issue reference comes of it."""
    text = " ".join(console.printable(text).split())
    text = re.sub(r"[\\`*\[\]<>|~&$]|^[-+#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return re.sub(r"(?<=[@#])(?=\w)|(?<=:)(?=//)|(?<=www)(?=\.)", "&#8203;", text)


def _write(path: Path, text: str) -> None:
    try:
        if path.exists() and not path.is_file():
            path.write_text(text + "\n", encoding="utf-8")
        else:
            write_atomically(path, text + "\n")
    except OSError as error:
        raise BenchError(f"Could not write {path}: {error.strerror}. Name another file.") from None
