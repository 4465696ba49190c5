import pytest

from benchmarks.harness.reading.outline import definitions, without_c_comments
from benchmarks.harness.reading.python_code import named_in
from pytensor_bench.model.signature import FAILURE, Signature, changed, differences
from pytensor_bench.signatures.known import Known, SignatureCache

SOURCE = """
LIMIT = 1
class A:
    size = property(lambda self: 7)
    @wrapped
    def f(self, n=2):
        return n + 1
def _(x):
    return 3
def _(x):
    return 4
"""


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [
        ("return n + 1", '"""Why."""\n        return (n\n+ 1)  # So.', set()),
        ("n + 1", "n + 2", {"::A.f"}),
        ("LIMIT = 1", "LIMIT = 2", {""}),
        ("n=2", "n=3", {"", "::A.f"}),
        ("@wrapped", "@other", {"", "::A.f"}),
        ("self: 7", "self: 8", {"", "::A.<lambda>"}),
        ("return 3", "return 5", {"::_"}),
    ],
)
def test_an_edit_is_laid_on_the_definitions_that_hold_it(old, new, edited):
    before, after = (definitions(text.encode()) for text in (SOURCE, SOURCE.replace(old, new)))
    assert changed(before, after) == edited


def test_only_the_comments_of_c_are_dropped():
    source = 'a = "//x"; /* one\ntwo */ b; // three\n\n  c = \'"\';'
    assert without_c_comments(source).split() == ["a", "=", '"//x";', "b;", "c", "=", "'\"';"]


OUTLINE = dict.fromkeys(
    ["pytensor/__init__.py", "pytensor/a.py", "pytensor/a.py::f", "pytensor/a.py::g", "x.c"], "1"
)
SIGNATURE = Signature(
    {"graph": {"a": "1"}},
    "digest",
    read=frozenset({"pytensor/__init__.py", "pytensor/a.py", "pytensor/a.py::f"}),
)


@pytest.mark.parametrize(
    ("edited", "holds"),
    [
        ("pytensor/a.py::g", True),
        ("pytensor/a.py::f", False),
        ("pytensor/a.py", False),
        ("pytensor/new.py", False),
        ("x.c", False),
    ],
)
def test_a_signature_is_carried_over_only_edits_that_it_never_ran(edited, holds):
    assert bool(Known(OUTLINE, {"s": SIGNATURE}).holding_for(OUTLINE | {edited: "2"})) == holds


def test_the_cache_is_read_by_another_process_and_damage_is_only_a_miss(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(tmp_path))
    SignatureCache("here", is_kept=True).keep(OUTLINE, {"s": SIGNATURE})
    assert SignatureCache("here", is_kept=True).find(OUTLINE, {"s"}) == {"s": SIGNATURE}
    assert SignatureCache("there", is_kept=True).find(OUTLINE, {"s"}) == {}
    [file] = tmp_path.glob("signatures/here/*")
    file.write_bytes(file.read_bytes()[:20])
    assert SignatureCache("here", is_kept=True).find(OUTLINE, {"s"}) == {}


def test_two_signatures_that_could_not_be_found_differ():
    failed = Signature(failure="crashed")
    assert list(differences(failed, failed)) == ["unknown"]
    assert differences(SIGNATURE, SIGNATURE) == {}


@pytest.mark.parametrize("name", ["__hidden", "__call__", "trace", "profile", "name", "größe"])
def test_a_function_that_is_named_is_followed_whatever_its_name(name):
    assert named_in(f"return {name}(x)", {name: len}, imports=False) == {name: len}


def test_a_counter_or_a_path_that_is_named_is_left_out():
    namespace = {"import_time": 0.3, "__file__": "a.py", "LIMIT": 2}
    assert named_in("import_time + LIMIT, __file__", namespace, imports=False) == {"LIMIT": 2}


def test_a_series_that_starts_to_fail_differs_in_that_alone():
    failing = Signature({"runtime": {FAILURE: "TypeError"}}, "another")
    assert differences(SIGNATURE, failing) == {"runtime": [FAILURE]}
