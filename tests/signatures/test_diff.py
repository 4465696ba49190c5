from pytensor_bench.model.signature import WHOLE_GRAPH, Signature
from pytensor_bench.signatures.diff import diff


def graph(op, axis):
    settings = f"axis={axis}, scalar_op=scalar.basic.Add(nin=-1)"
    text = f"v0.0: float64(9,) 331d80 = tensor.math.{op}({settings}) of in0"
    return Signature({"graph": {WHOLE_GRAPH: text}}, text)


def test_a_graph_shows_its_ops_settings_only_where_nothing_else_differs():
    assert diff(graph("Sum", 0), graph("CAReduce", 1)).splitlines()[-2:] == [
        "-v0.0: float64(9,) = Sum{Add}(in0)",
        "+v0.0: float64(9,) = CAReduce{Add}(in0)",
    ]
    assert "axis=1" in diff(graph("Sum", 0), graph("Sum", 1))
