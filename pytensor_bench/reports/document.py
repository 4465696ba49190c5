"""A report as paragraphs and tables, which can be shown in a terminal or as Markdown."""

import html
import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tabulate import tabulate

from pytensor_bench.system import console
from pytensor_bench.system.redaction import redacted
from pytensor_bench.system.storage import write_atomically
from pytensor_bench.system.units import count


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    # The positions of the columns that hold numbers.
    numeric: Sequence[int] = ()


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Code:
    text: str
    language: str = "sh"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Link:
    address: str


@dataclass(frozen=True)
class Folded:
    """In Markdown it opens on a click. A terminal shows all of it."""

    summary: str
    blocks: Sequence["Block"]


Block = str | Table | Heading | Code | Bullets | Link | Folded
# GitHub refuses a comment or an issue of more than 65,536 characters.
_LONGEST_MARKDOWN = 60_000


@dataclass(frozen=True)
class Report:
    terminal: Sequence[Block]
    markdown: Sequence[Block]
    data: Mapping[str, Any]

    def deliver(self, json_file: Path | None, markdown_file: Path | None) -> None:
        """The files first, so that a closed pipe can't lose them."""
        if json_file:
            _write(json_file, redacted(json.dumps({"format": 1, **self.data}, indent=2)))
        if markdown_file:
            _write(markdown_file, as_markdown(self.markdown))
        print(as_text(self.terminal), flush=True)


def as_text(blocks: Sequence[Block]) -> str:
    return console.printable("\n\n".join(map(_text, blocks)))


def as_markdown(blocks: Sequence[Block]) -> str:
    """If it is too long for GitHub, each table and listing loses its last rows, and says so."""
    most_rows = 2048
    while True:
        text = "\n\n".join(_markdown(block, most_rows) for block in blocks)
        if len(text.encode()) <= _LONGEST_MARKDOWN:
            return text
        if not most_rows:
            kept = text.encode()[:_LONGEST_MARKDOWN].decode(errors="ignore").rpartition("\n\n")[0]
            return f"{kept}\n\nThe rest is in the JSON report."
        most_rows = most_rows * 3 // 4


def _text(block: Block) -> str:
    match block:
        case Table():
            return _table(block, "simple")
        case Heading():
            return block.text
        case Bullets():
            wrapper = textwrap.TextWrapper(100, "- ", "  ", break_long_words=False)
            return "\n".join(wrapper.fill(redacted(item)) for item in block.items)
        case Link():
            return block.address
        case Code():
            return textwrap.indent(block.text, "  ")
        case Folded():
            return "\n\n".join([f"{block.summary}:", *map(_text, block.blocks)])
    return textwrap.fill(redacted(block), 100, break_long_words=False, break_on_hyphens=False)


def _markdown(block: Block, most_rows: int) -> str:
    match block:
        case Table():
            shown = _table(replace(block, rows=block.rows[:most_rows]), "pipe")
            return shown + _left_out(len(block.rows) - most_rows)
        case Heading():
            return f"### {_literal(block.text)}"
        case Bullets():
            return "\n".join(f"- {_literal(item)}" for item in block.items)
        case Link():
            return f"<{quote(block.address, safe=':/?#=&%.')}>"
        case Code():
            lines = console.printable(block.text).split("\n")
            fence = "`" * max(3, *(len(run) + 1 for run in re.findall(r"`*", block.text)))
            shown = "\n".join([fence + block.language, *lines[: most_rows + 1], fence])
            return shown + _left_out(len(lines) - most_rows - 1)
        case Folded():
            inside = [_markdown(each, most_rows) for each in block.blocks]
            opening = f"<details><summary>{html.escape(block.summary)}</summary>"
            return "\n\n".join([opening, *inside, "</details>"])
    return _literal(block)


def _left_out(rows: int) -> str:
    return (
        f"\n\n{count(rows, 'more row')} did not fit. The JSON report has all." if rows > 0 else ""
    )


def _table(table: Table, style: str) -> str:
    rows = table.rows
    if not rows:
        return ""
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
    if path.exists() and not path.is_file():
        path.write_text(text + "\n", encoding="utf-8")
    else:
        write_atomically(path, text + "\n")
