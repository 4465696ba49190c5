"""Edits to one release: those that slow a series, by the way they could hide, and harmless ones.

None raises a cache version of PyTensor's, so its own keys call most of them the same.
"""

from scripts.signature_trial.editing import Edit, append, begin, swap

RELEASE = "3.4.1"

_EXECUTOR, _MAKER, _CONFIG = "compile/executor.py", "compile/maker.py", "configdefaults.py"
_NUMBA = "link/numba/dispatch"
_CODEGEN, _EXTRA = f"{_NUMBA}/vectorize_codegen.py", f"{_NUMBA}/extra_ops.py"
_CALL = "Function.__call__"
_SPIN, _NAP = "sum(range(2000))", "__import__('time').sleep(1)"
_C_SPIN = "for (volatile int spin = 0; spin < 20000; spin++);"
# An instruction for LLVM that can't be optimised away.
_SYSTEM_CALL = (
    "{0}.call(cgutils.get_or_insert_function({0}.module, "
    "cgutils.ir.FunctionType(cgutils.int32_t, []), 'getppid'), [])"
)
_MANY_CALLS = f"[{_SYSTEM_CALL.format('builder')} for _ in range(40)]"


def _on(backend: str, workload: str, params: str = "") -> str:
    return f"{workload}.time_{backend}" + (f"({params})" if params else "")


def _exp(backend: str) -> str:
    return _on(backend, "overhead.Exp", "True")


def _fused(backend: str) -> str:
    return _on(backend, "kernels.FusedElementwise", "500000, 'contiguous'")


def _sum(backend: str) -> str:
    return _on(backend, "kernels.Sum", "1000, 'contiguous'")


def _running_sum(backend: str) -> str:
    return _on(backend, "kernels.CumulativeSum", "16")


_FIBONACCI = _on("c", "algorithms.Fibonacci", "1000")
_REPEATED_SUM = "return [np.cumsum(x) for _ in range({})][0]"

SLOWING = {
    "code that runs while Numba compiles": [
        Edit(
            "a method that emits the loop's body",
            _fused("numba"),
            begin(_CODEGEN, "_CoreCall.emit", _SYSTEM_CALL.format("self.builder")),
        ),
        Edit(
            "a helper of an intrinsic", _exp("numba"), begin(_CODEGEN, "make_outputs", _MANY_CALLS)
        ),
        Edit("an intrinsic", _exp("numba"), begin(_CODEGEN, "_vectorized.codegen", _MANY_CALLS)),
        Edit(
            "an overload",
            _on("numba", "kernels.Cholesky", "4"),
            begin(
                f"{_NUMBA}/linalg/decomposition/cholesky.py",
                "cholesky_impl.impl",
                "np.sort(np.ones(2000))",
            ),
        ),
        Edit(
            "a patch to Numba",
            _sum("numba"),
            append(
                f"{_NUMBA}/_patch_pointer_add.py",
                f"""
                def slowly(context, builder, *rest, plain=cgutils.get_item_pointer2, **options):
                    {_SYSTEM_CALL.format("builder")}
                    return plain(context, builder, *rest, **options)
                cgutils.get_item_pointer2 = slowly
                """,
            ),
        ),
    ],
    "generated code and the graph": [
        Edit(
            "source that is written for Numba",
            _on("numba", "kernels.Allocate", "700"),
            swap(f"{_NUMBA}/tensor_basic.py", "np.empty", "np.ones", 'code.append(f"res = '),
        ),
        Edit(
            "a Numba kernel",
            _running_sum("numba"),
            swap(_EXTRA, "return np.cumsum(x)", _REPEATED_SUM.format(50)),
        ),
        Edit(
            "a helper whose name starts with underscores",
            _running_sum("numba"),
            swap(_EXTRA, "return np.cumsum(x)", _REPEATED_SUM.format(50), "def __total"),
            (
                swap(_EXTRA, "return np.cumsum(x)", "return __total(x)"),
                append(_EXTRA, "@numba_basic.numba_njit\ndef __total(x): return np.cumsum(x)"),
            ),
        ),
        Edit(
            "an Op's C",
            _running_sum("c"),
            append(
                "tensor/extra_ops.py",
                f"CumOp.c_code = lambda *a, plain=CumOp.c_code: '{{{_C_SPIN}}}' + plain(*a)",
            ),
        ),
        Edit(
            "a JAX dispatch",
            _fused("jax"),
            begin(
                "link/jax/dispatch/elemwise.py",
                "jax_funcify_Elemwise.elemwise_fn",
                "inputs = [x + 1e-300 * jnp.sin(jnp.sin(x)) for x in inputs]",
            ),
        ),
        Edit(
            "a rewrite that no longer fires",
            _on("c", "kernels.FusedElementwise", "16, 'contiguous'"),
            begin("tensor/rewriting/elemwise.py", "FusionOptimizer.apply", "return None"),
        ),
    ],
    "Python that runs during a call": [
        Edit("the wrapper", _exp("c"), begin(_EXECUTOR, _CALL, _SPIN)),
        Edit(
            "the thunk around a JIT function",
            _exp("numba"),
            begin("link/basic.py", "create_jitable_thunk.thunk", _SPIN),
        ),
        Edit(
            "the thunk around a JAX function",
            _exp("jax"),
            begin("link/basic.py", "create_jitable_thunk.thunk", _SPIN),
        ),
        Edit(
            "an input filter",
            _on("c", "overhead.Exp", "False"),
            begin("tensor/type.py", "TensorType.filter", _SPIN),
        ),
        Edit(
            "a perform method",
            _on("c", "kernels.Cholesky", "4"),
            begin("tensor/linalg/decomposition/cholesky.py", "Cholesky.perform", _SPIN),
        ),
        Edit(
            "a perform method that Numba falls back on",
            _running_sum("numba"),
            begin("tensor/extra_ops.py", "CumOp.perform", _SPIN),
            (
                begin(
                    _EXTRA,
                    "numba_funcify_CumOp",
                    "return numba_basic.generate_fallback_impl(op, node, **kwargs)",
                ),
            ),
        ),
        Edit(
            "another virtual machine for Scan's body",
            _FIBONACCI,
            begin(
                "scan/op.py", "Scan.link_mode", "return link_only_mode(VMLinker(c_thunks=False))"
            ),
        ),
    ],
    "native code beside the Ops": [
        Edit(
            "the lazy linker",
            _exp("c"),
            swap("link/c/c_code/lazylinker_c.c", "{", "{" + _C_SPIN, "static int c_call("),
        ),
        Edit(
            "scan_perform",
            _FIBONACCI,
            swap(
                "scan/scan_perform.pyx", ":\n", ":\n        list(range(200))\n", "while (i < n_st"
            ),
        ),
        Edit(
            "an included header",
            _sum("c"),
            append("link/c/c_code/pytensor_mod_helper.h", '#pragma GCC optimize ("O0")'),
        ),
        Edit(
            "a file of C that an Op includes",
            _running_sum("c"),
            swap("tensor/spin.c", "spin < 1;", "spin < 20000;"),
            (
                append("tensor/spin.c", _C_SPIN.replace("20000", "1")),
                append(
                    "tensor/extra_ops.py",
                    """
                    SPIN = open(__file__.replace("extra_ops.py", "spin.c")).read()
                    CumOp.c_code = lambda *a, plain=CumOp.c_code: "{" + SPIN + "}" + plain(*a)
                    """,
                ),
            ),
        ),
        Edit("the compiler's flags", _sum("c"), swap("link/c/basic.py", '["-O3"]', '["-O0"]')),
        Edit(
            "the BLAS that is used",
            _on("c", "kernels.MatrixProduct", "256"),
            begin(
                "tensor/blas/gemm.py",
                "Dot22.perform",
                "return output_storage[0].__setitem__(0, np.einsum('ij,jk', *inputs))",
            ),
        ),
    ],
    "values": [
        Edit(
            "a module's constant",
            _exp("c"),
            swap(_EXECUTOR, "SPINS = 1", "SPINS = 2000"),
            (append(_EXECUTOR, "SPINS = 1"), begin(_EXECUTOR, _CALL, "sum(range(SPINS))")),
        ),
        Edit(
            "another module's constant",
            _exp("c"),
            swap("utils.py", "SPINS = 1", "SPINS = 2000"),
            (
                append("utils.py", "SPINS = 1"),
                begin(_EXECUTOR, _CALL, "sum(range(pytensor.utils.SPINS))"),
            ),
        ),
        Edit(
            "a closure cell",
            _exp("c"),
            swap(_EXECUTOR, "spinning(1)", "spinning(2000)"),
            (
                append(
                    _EXECUTOR,
                    f"""
                    def spinning(spins, plain={_CALL}):
                        return lambda *a, **k: (sum(range(spins)), plain(*a, **k))[1]
                    {_CALL} = spinning(1)
                    """,
                ),
            ),
        ),
        Edit(
            "an attribute that compiling leaves",
            _exp("c"),
            swap(_MAKER, "self.spins = 1", "self.spins = 2000"),
            (
                begin(_MAKER, "FunctionMaker.__init__", "self.spins = 1"),
                begin(_EXECUTOR, _CALL, "sum(range(self.maker.spins))"),
            ),
        ),
        Edit(
            "a closure cell of a Numba kernel",
            _running_sum("numba"),
            swap(_EXTRA, "repeats = 1", "repeats = 50"),
            (
                begin(_EXTRA, "numba_funcify_CumOp", "repeats = 1"),
                swap(_EXTRA, "return np.cumsum(x)", _REPEATED_SUM.format("repeats")),
            ),
        ),
        Edit(
            "the contents of an array",
            _running_sum("numba"),
            swap(_EXTRA, "np.full(9, 1)", "np.full(9, 50)"),
            (
                append(_EXTRA, "REPEATS = np.full(9, 1)"),
                swap(_EXTRA, "return np.cumsum(x)", _REPEATED_SUM.format("REPEATS[8]")),
            ),
        ),
        Edit(
            "the layout of a graph's constants",
            _on("c", "models.LogisticRegression"),
            begin(
                "tensor/variable.py",
                "TensorConstant.__init__",
                "data = np.stack([data] * 16, -1)[..., 0] if np.ndim(data) == 2 else data",
            ),
        ),
        Edit("a config default", _FIBONACCI, swap(_CONFIG, "(False)", "(True)", '"profile",')),
        Edit(
            "fastmath's flags",
            _running_sum("numba"),
            swap(f"{_NUMBA}/basic.py", '"reassoc",', ""),
            (begin(_EXTRA, "numba_funcify_CumOp.cumop", "x = x + 1e-300 * np.ones(20000).sum()"),),
        ),
        Edit(
            "bounds checks",
            _on("numba", "kernels.Gather", "500000"),
            begin(f"{_NUMBA}/basic.py", "numba_njit", "kwargs['boundscheck'] = True"),
        ),
        Edit(
            "a setting of Numba's",
            _sum("numba"),
            append(f"{_NUMBA}/basic.py", "numba.config.LOOP_VECTORIZE = 0"),
        ),
        Edit(
            "a setting of JAX's",
            _exp("jax"),
            append("link/jax/dispatch/basic.py", "jax.config.update('jax_debug_nans', True)"),
        ),
    ],
    "compiling": [
        Edit("the import", "lifecycle.Import.track_seconds", append("tensor/math.py", _NAP)),
        Edit(
            "pytensor.function",
            "lifecycle.Rewrite.track_c('radon')",
            begin(_MAKER, "function", _NAP),
        ),
        Edit(
            "linking",
            "lifecycle.WarmCompile.track_jax('cusum')",
            begin(_MAKER, "FunctionMaker.create", _NAP),
        ),
        Edit(
            "memory",
            "lifecycle.PeakMemory.track_jax('radon')",
            begin(_MAKER, "FunctionMaker.__init__", "self.ballast = b'x' * 10**8"),
        ),
    ],
}

HARMLESS = [
    Edit("a comment in the wrapper", "", begin(_EXECUTOR, _CALL, "# A remark.")),
    Edit("a comment in an intrinsic", "", begin(_CODEGEN, "_vectorized.codegen", "# A remark.")),
    Edit("a comment in C", "", append("link/c/c_code/lazylinker_c.c", "// A remark.")),
    Edit("a docstring", "", swap(_CODEGEN, '"""', '"""A remark. ', "def _vectorized(")),
    Edit("a test", "", append("../tests/test_new.py", "def test_new(): ...")),
    Edit("the docs", "", append("../doc/new.rst", "A remark.")),
    Edit("an Op that no series uses", "", begin("tensor/fourier.py", "Fourier.perform", _SPIN)),
    Edit(
        "the Numba dispatch of such an Op",
        "",
        begin(f"{_NUMBA}/shape.py", "numba_funcify_Shape", _SPIN),
    ),
]
