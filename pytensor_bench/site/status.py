"""The page for what a graph can't say: confirmed changes, failures, skips and versions."""

import functools
import json
import shutil
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import jinja2

from pytensor_bench import bundle, changes
from pytensor_bench.histories.history import History
from pytensor_bench.measuring.series import Outcome
from pytensor_bench.records import Record
from pytensor_bench.reports import changes as wording
from pytensor_bench.reports import outcomes

_TEMPLATES = bundle.HTML / "templates"


def write(site: Path, history: History, stored: list[Record], commit_url: str) -> None:
    benchmarks = json.loads((site / "index.json").read_bytes())["benchmarks"]
    by_machine, by_commit = defaultdict(list), defaultdict(list)
    for record in stored:
        record = record.only(lambda name: benchmarks.get(name.partition("(")[0], {}).get("version"))
        by_machine[record.machine].append(record)
        by_commit[record.commit].append(record)
    steps = [step for own in by_machine.values() for step in changes.steps(history, own)]
    newest_first = history.in_order(set(by_commit))[::-1]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("status.html").render(
        changes=changes.among(steps),
        records=[record for commit in newest_first for record in by_commit[commit]],
        has_many_machines=len(by_machine) > 1,
        commit_url=commit_url if commit_url.startswith(("https://", "http://")) else None,
        published=datetime.now(UTC),
        label=functools.cache(history.label),
        subject=history.subject,
        size=wording.size,
        by_reason=_by_reason,
        graph=functools.partial(_graph_address, benchmarks),
    )
    (site / "status.html").write_text(page, encoding="utf-8")
    shutil.copyfile(_TEMPLATES / "status.css", site / "status.css")


def _by_reason(record: Record) -> dict[Outcome, list[str]]:
    return outcomes.by_reason({name: each.outcome for name, each in record.readings.items()})


def _graph_address(benchmarks: dict[str, Any], series: str) -> str:
    benchmark, _, params = series.partition("(")
    values = params.removesuffix(")").split(", ")
    chosen = zip(benchmarks[benchmark]["param_names"], values, strict=False)
    query = urlencode({f"p-{name}": value for name, value in chosen}, quote_via=quote)
    return f"index.html#{quote(benchmark)}" + (f"?{query}" if query else "")
