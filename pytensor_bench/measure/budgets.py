"""How long pairing goes on when the user gives no budget."""

from collections.abc import Sequence

from pytensor_bench.measure.pairing import Budget
from pytensor_bench.model.series import Series

# The core suite then ends within 6 minutes.
_SECONDS_FOR_ANY, SECONDS_FOR_EACH, _SECONDS_FOR_EACH_COUNT = 30, 7.5, 60
# A whole search rests on its ends, so they get more time than a comparison would give them.
_ENDS_OVER_COMPARISON = 3


def for_comparison(chosen: Sequence[Series]) -> Budget:
    each = (_SECONDS_FOR_EACH_COUNT if s.is_counted else SECONDS_FOR_EACH for s in chosen)
    return Budget(_SECONDS_FOR_ANY + sum(each), is_elastic=True)


def for_ends(chosen: Sequence[Series]) -> Budget:
    return Budget(for_comparison(chosen).seconds * _ENDS_OVER_COMPARISON, is_elastic=True)
