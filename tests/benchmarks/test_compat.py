import subprocess

import pytest

PROBE = """
import sys
sys.path.append(sys.argv[1])
from benchmarks import overhead
from benchmarks.harness import backends, workload
for kind, params in (overhead.ManyArguments, ()), (overhead.Exp, (True,)):
    case = workload.case_of(kind, params)
    backends.BACKENDS["torch"].compile(case.symbolic(), case.workload)
    print(len(sys.modules["pytensor.compile.mode"].get_mode("PYTORCH").linker.gen_functors))
"""


@pytest.mark.slow
def test_a_torch_function_carries_no_helpers_of_an_earlier_one(on_release):
    target = on_release("2.26.4")
    command = [target.python, "-c", PROBE, target.sources.benchmarks.parent]
    assert subprocess.check_output(command, env=target.variables("torch")).split() == [b"20", b"1"]
