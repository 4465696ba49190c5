"""Edits that make an answer wrong, each by another way of reaching the compiled code.

None raises a cache version of PyTensor's. A head that still gives the right answer has run the
base's code.
"""

from scripts.signature_trial.editing import Change, Edit, append, begin, swap

_NUMBA, _JAX = "link/numba/dispatch", "link/jax/dispatch"
_EXTRA, _CODEGEN = f"{_NUMBA}/extra_ops.py", f"{_NUMBA}/vectorize_codegen.py"
_CHOLESKY = f"{_NUMBA}/linalg/decomposition/cholesky.py"
_SUM, _JAX_SUM = (f"kernels.CumulativeSum.time_{name}(16)" for name in ("numba", "jax"))
_EXP, _FACTOR = "overhead.Exp.time_numba(True)", "kernels.Cholesky.time_numba(4)"
_PLAIN = "return np.cumsum(x)"
_ZERO, _ONE = "0.0 # planted", "1.0 # planted"


def _planted(name: str, term: str, code: str, file: str = _EXTRA, *more: Change) -> Edit:
    """Both sides add the term to a running sum. The edit changes a zero in the code."""
    setting = swap(_EXTRA, _PLAIN, f"{_PLAIN} + {term}"), append(file, code), *more
    return Edit(name, _SUM, swap(file, _ZERO, _ONE), setting)


def _in_dispatch(line: str) -> Change:
    return begin(_EXTRA, "numba_funcify_CumOp", line)


IMPLEMENTATIONS = [
    Edit("a kernel", _SUM, swap(_EXTRA, _PLAIN, "return np.cumprod(x)")),
    Edit(
        "which of two kernels with one name is chosen",
        _SUM,
        swap(_EXTRA, 'mode == "add"', 'mode != "add"'),
    ),
    Edit(
        "a value in a kernel's closure",
        _SUM,
        swap(_EXTRA, _ZERO, _ONE),
        (swap(_EXTRA, _PLAIN, f"{_PLAIN} + offset"), _in_dispatch(f"offset = {_ZERO}")),
    ),
    _planted("a constant of a module", "OFFSET", f"OFFSET = {_ZERO}"),
    _planted(
        "an array in another module",
        "offsets.VALUES[0]",
        f"import numpy\nVALUES = numpy.zeros(9)\nVALUES[0] = {_ZERO}",
        "offsets.py",
        append(_EXTRA, "from pytensor import offsets"),
    ),
    _planted(
        "a helper's default argument",
        "offset()",
        f"@numba_basic.numba_njit\ndef offset(by={_ZERO}\n): return by",
    ),
    Edit(
        "source that is written for Numba",
        "kernels.Allocate.time_numba(8)",
        swap(f"{_NUMBA}/tensor_basic.py", '"return res"', '"return res + 1"'),
    ),
    Edit(
        "a scalar Op inside an Elemwise",
        _EXP,
        swap("scalar/basic.py", '("exp", 1, 1)', '("expm1", 1, 1)'),
    ),
]
OVERLOADS = [
    Edit("an overload", _FACTOR, begin(_CHOLESKY, "cholesky_impl.impl", "A = 2 * A")),
    Edit(
        "what an overload works out from the types",
        _FACTOR,
        swap(_CHOLESKY, 'A.layout == "C"', 'A.layout == "C"; shift = 1'),
        (begin(_CHOLESKY, "cholesky_impl.impl", "A = A + shift"), append(_CHOLESKY, "shift = 0")),
    ),
    _planted(
        "a helper that an overload imports",
        "offset()",
        f"def chosen(): return {_ZERO}",
        "offsets.py",
        append(
            _EXTRA,
            """
            def offset(): ...
            @numba.extending.overload(offset)
            def _offset():
                from pytensor.offsets import chosen
                value = chosen()
                return lambda: value
            """,
        ),
    ),
    _planted(
        "an overload of an array's method",
        "x.offset()",
        f"""
        @numba.extending.overload_method(numba.types.Array, "offset")
        def _offset(x): return lambda x: {_ZERO}
        """,
    ),
    _planted(
        "an overload of a class",
        "Offset()",
        f"""
        class Offset: ...
        numba.extending.overload(Offset)(lambda: lambda: {_ZERO}
        )
        """,
    ),
    _planted(
        "a table of PyTensor's own class that an overload reads",
        "offset()",
        f"""
        class Table(dict): ...
        TABLE = Table(by={_ZERO}
        )
        def offset(): ...
        @numba.extending.overload(offset)
        def _offset():
            value = TABLE["by"]
            return lambda: value
        """,
    ),
    Edit(
        "a method of the Op that an overload asks",
        _SUM,
        swap("tensor/extra_ops.py", _ZERO, _ONE),
        (
            append("tensor/extra_ops.py", f"CumOp.offset = lambda op: {_ZERO}"),
            swap(_EXTRA, _PLAIN, f"{_PLAIN} + offset()"),
            _in_dispatch(
                "offset = lambda: None; numba.extending.overload(offset)"
                "(lambda: (lambda value: lambda: value)(op.offset()))"
            ),
        ),
    ),
]
INTRINSICS = [
    _planted(
        "an intrinsic",
        "offset()",
        f"""
        @numba.extending.intrinsic
        def offset(typing):
            value = {_ZERO}
            made = lambda context, *_: context.get_constant(numba.float64, value)
            return numba.float64(), made
        """,
    ),
    Edit(
        "a method of a class that emits the loop's body",
        _EXP,
        begin(
            _CODEGEN,
            "_CoreCall.emit",
            "input_vals = [self.builder.fadd(v, v.type(1)) for v in input_vals]",
        ),
    ),
    _planted(
        "a lowering that is registered at import",
        "offset()",
        f"""
        def offset(): ...
        numba.extending.type_callable(offset)(lambda context: lambda: numba.float64)
        @numba.extending.lower_builtin(offset)
        def _offset(context, *_): return context.get_constant(numba.float64, {_ZERO}
        )
        """,
    ),
]
_SHIFT = "lambda self, a, b, *r, plain=IRBuilder.fadd, **o: plain(self, a, a, *r, **o)"
_PATCH = f"from llvmlite.ir import IRBuilder; IRBuilder.fadd = {_SHIFT}"
_IS_NAN = "ops.Elementwise.time_numba('isnan')"
_PAST_THE_END = swap(_EXTRA, _PLAIN, f"{_PLAIN} + (x[:-1][len(x) - 1] - x[-1])")
OPTIONS = [
    Edit("the flags of fastmath", _IS_NAN, swap(f"{_NUMBA}/basic.py", '"arcp",', '"nnan",')),
    Edit(
        "one kernel's bounds check",
        _SUM,
        swap(_EXTRA, "numba_njit\n", "numba_njit(boundscheck=True)\n", 'mode == "add"'),
        (_PAST_THE_END,),
    ),
    Edit(
        "a variable that Numba reads",
        _SUM,
        append("__init__.py", "__import__('os').environ['NUMBA_BOUNDSCHECK'] = '1'"),
        (_PAST_THE_END,),
    ),
    Edit("a patch to LLVM's builder at import", _SUM, append(f"{_NUMBA}/basic.py", _PATCH)),
    Edit("the same patch, as an Op is converted", _SUM, _in_dispatch(_PATCH)),
]
JAX = [
    Edit("a JAX kernel", _JAX_SUM, swap(f"{_JAX}/extra_ops.py", "jnp.cumsum", "jnp.cumprod")),
    Edit(
        "a constant in a JAX kernel",
        _JAX_SUM,
        swap(f"{_JAX}/extra_ops.py", "+ 0.5 - 0.5", "+ 0.5 - 0.25"),
        (swap(f"{_JAX}/extra_ops.py", "cumsum(x, axis=axis)", "cumsum(x, axis=axis) + 0.5 - 0.5"),),
    ),
    Edit(
        "an option of JAX's",
        _JAX_SUM,
        swap(f"{_JAX}/basic.py", '"jax_enable_x64", True', '"jax_enable_x64", False'),
    ),
    Edit(
        "a wrapper in JAX's linker",
        _JAX_SUM,
        swap("link/jax/linker.py", "jax.jit(fn,", "jax.jit(lambda x: fn(2 * x),"),
    ),
]
WRONG = [*IMPLEMENTATIONS, *OVERLOADS, *INTRINSICS, *OPTIONS, *JAX]
