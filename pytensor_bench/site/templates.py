"""The pages' templates. Whatever they are given is escaped."""

import functools
from typing import Any

import jinja2

from pytensor_bench.analysis import blame
from pytensor_bench.measure.backends import BACKENDS
from pytensor_bench.revisions import releases
from pytensor_bench.site import contents
from pytensor_bench.system import bundle, console, units

FOLDER = bundle.HTML / "templates"


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=lambda value: console.printable(value) if type(value) is str else value,
    )
    wording = (
        units.change,
        units.count,
        units.first_of,
        units.listing,
        units.quantity,
        units.times,
    )
    addresses = (contents.chart_of, contents.page_of)
    environment.globals |= {function.__name__: function for function in (*wording, *addresses)}
    environment.globals |= {"backends": BACKENDS, "titles": releases.TITLES}
    environment.filters["from"] = lambda key, mapping: mapping.get(key)
    environment.filters["by_commits"] = blame.groups
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment
