"""What makes a test's reading fair: none of a conftest's debugging settings."""

import contextlib
import importlib
import os
import re

from ...api.libraries import pytensor

_DEBUGGING_VARIABLE = re.compile(
    r"NUMBA_(BOUNDSCHECK|DEBUG.*|DUMP_.*|DEVELOPER_MODE|DISABLE_JIT|FULL_TRACEBACKS)"
    r"|JAX_(CHECK_TRACER_LEAKS|DEBUG_.*|DISABLE_JIT|ENABLE_CHECKS)"
)
_DEBUGGING_FLAG = re.compile(
    r"on_(opt|shape)_error|warn.*|cmodule__(warn.*|debug)|compute_test_value.*|exception_verbosity"
    r"|check_stack_trace|DebugMode__.*|NanGuardMode__.*|optimizer_verbose|profile.*|traceback__.*"
)
_FLAGS = "PYTENSOR_FLAGS"


class Variables(contextlib.ExitStack):
    """What a conftest sets in the environment lasts for one run of pytest."""

    def __init__(self) -> None:
        super().__init__()
        self._before = dict(os.environ)
        self.callback(self._restore)

    def drop_debugging(self) -> None:
        for name in filter(_DEBUGGING_VARIABLE.fullmatch, os.environ.keys() - self._before.keys()):
            del os.environ[name]
        parse = importlib.import_module("pytensor.configparser").parse_config_string
        ours = self._before.get(_FLAGS, "")
        added = parse(os.environ.get(_FLAGS, "")).items() - parse(ours).items()
        kept = {name: value for name, value in added if not _DEBUGGING_FLAG.fullmatch(name)}
        # PyTensor read the variable when it was imported, which was before the conftest set it.
        self.enter_context(pytensor.config.change_flags(**kept))
        os.environ[_FLAGS] = ",".join([ours, *(f"{n}={v!r}" for n, v in sorted(kept.items()))])

    def _restore(self) -> None:
        for name in os.environ.keys() - self._before.keys():
            del os.environ[name]
        os.environ.update(self._before)
