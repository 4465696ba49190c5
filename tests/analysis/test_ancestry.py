from hypothesis import given
from hypothesis import strategies as st

from pytensor_bench.model.ancestry import Ancestry


@given(st.lists(st.integers(0, 30), min_size=1, max_size=25))
def test_leads_to_agrees_with_walking_the_parents(choices):
    parents = {
        f"c{n}": f"c{each % n}" if n and each % 7 else None for n, each in enumerate(choices)
    }
    ancestry = Ancestry(parents, ["c0"], parents)
    for later in parents:
        assert [c for c in parents if ancestry.leads_to(c, later)] == ancestry.behind(later)


def test_a_tag_is_drawn_and_the_commits_that_only_it_holds_are_known_but_not_drawn():
    parents = {"root": None, "main": "root", "side": "root", "tag": "side", "lost": "root"}
    ancestry = Ancestry(parents, ["main"], ["tag"])
    assert ancestry.drawn == {"root", "main", "tag"}
    assert ("side" in ancestry, "lost" in ancestry) == (True, False)
    assert (ancestry.follows("tag", "root"), ancestry.follows("tag", "side")) == (False, True)
