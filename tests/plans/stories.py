"""What the stories of alerts share."""

import pytest

NOTHING = [], []
# A regression, and what undoes it.
EACH_KIND = pytest.mark.parametrize(("harm", "cure"), [(1.1, 1 / 1.1), ("broken", "fixed")])


def sharded(project, shards):
    """Each shard starts from the stored results. Those that are not given are lost."""
    done = [project.store.copy() for _ in shards]
    for store, works in zip(done, shards, strict=True):
        project.measure(store, works, 2)
    for store in done:
        project.store.merge(store)
    return project.conclude(project.store)
