"""What the user is told of an error that ends a command. Its exit code is then 2."""

import contextlib
import traceback

from pytensor_bench.system import cache
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.redaction import without_addresses


def explain(error: Exception) -> str:
    if isinstance(error, BenchError | OSError):
        return str(error)
    message = (
        f"pytensor-bench itself has failed ({without_addresses(repr(error))}). That says nothing "
        "of PyTensor, and what was stored is kept. Please report it."
    )
    with contextlib.suppress(OSError):
        message += f" Log: {cache.write_log('fault', ''.join(traceback.format_exception(error)))}"
    return message
