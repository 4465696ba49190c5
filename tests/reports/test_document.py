import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pytensor_bench.reports.document import Table, as_markdown, as_text
from pytensor_bench.system.redaction import without_login
from pytensor_bench.system.units import quantity

PIECES = [*"|`*_[]()<>\\~&!#@ -a1", "<b>", "](x)", "https://x.y", "&amp;", "\n", "time_c"]


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join))
def test_any_text_stays_the_text_of_one_markdown_cell(text):
    page = as_markdown([Table(["head", "next"], [[text, "last"]])])
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(page)
    *_, cell, last = (token.children for token in tokens if token.type == "inline")
    assert {child.type for child in cell} <= {"text"}
    assert "".join(c.content for c in cell).replace("\u200b", "") == " ".join(
        without_login(text).split()
    )
    assert last[0].content == "last"


def test_text_cannot_drive_the_terminal():
    assert "\x1b" not in as_text(["\x1b[2J", Table(["a"], [["\x1b]0;title\x07"]])])


@pytest.mark.parametrize(
    ("value", "unit", "shown"),
    [
        (4.56e-7, "seconds", "456 ns"),
        (9.9996e-4, "seconds", "1.00 ms"),
        (2.5e-6, "seconds", "2.50 µs"),
        (61.0, "seconds", "61.0 s"),
        (3 * 2**27, "bytes", "384 MiB"),
    ],
)
def test_units_fit_the_value(value, unit, shown):
    assert quantity(value, unit) == shown
