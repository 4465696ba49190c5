import numpy as np

from ..harness import pt, pytensor, scipy
from ..harness.api.unsupported import _absent
from .table import Inputs, Row, Rows, _Table

_N = 10_000
_FEW = 1000


class Elementwise(_Table):
    """One scalar Op over 10,000 values."""

    inputs: Inputs = {
        "x": lambda rng: rng.normal(0, 2, _N),
        "y": lambda rng: rng.normal(0, 2, _N),
        "positive": lambda rng: rng.uniform(1, 5, _N),
        "unit": lambda rng: rng.uniform(0.05, 0.95, _N),
        "i": lambda rng: rng.integers(1, 20, _N),
        "j": lambda rng: rng.integers(1, 20, _N),
        "mask": lambda rng: rng.random(_N) < 0.5,
        "gappy": lambda rng: rng.choice([1.0, np.nan, np.inf], _N),
        "z": lambda rng: rng.normal(size=_N) + 1j * rng.normal(size=_N),
        "x32": lambda rng: rng.normal(size=_N).astype("float32"),
        "a": lambda rng: rng.normal(size=(100, 100)),
        "transposed": lambda rng: rng.normal(size=(100, 100)).T,
        "backwards": lambda rng: rng.normal(size=(100, 100))[::-1, ::-1],
    }
    rows: Rows = {
        "add": Row(lambda x, y: x + y, keeps="Add"),
        "add_transposed": Row(lambda a, transposed: a + transposed, keeps="Add"),
        "add_backwards": Row(lambda a, backwards: a + backwards, keeps="Add"),
        "sub": Row(lambda x, y: x - y, keeps="Sub"),
        "mul": Row(lambda x, y: x * y, keeps="Mul"),
        "true_div": Row(lambda x, y: x / y, keeps="TrueDiv"),
        "int_div": Row(lambda i, j: i // j, keeps="IntDiv"),
        "mod": Row(lambda i, j: i % j, keeps="Mod"),
        "pow": Row(lambda positive, y: positive**y, keeps="Pow"),
        "neg": Row(lambda x: -x, keeps="Neg"),
        "abs": Row(lambda x: abs(x), keeps="Abs"),
        "sign": Row(lambda x: pt.sign(x), np.sign, "Sign"),
        "reciprocal": Row(lambda x: pt.reciprocal(x), np.reciprocal, "Reciprocal"),
        "square": Row(lambda x: pt.square(x), np.square, "Sqr"),
        "sqrt": Row(lambda positive: pt.sqrt(positive), np.sqrt, "Sqrt"),
        "maximum": Row(lambda x, y: pt.maximum(x, y), np.maximum, "Maximum|ScalarMaximum"),
        "minimum": Row(lambda x, y: pt.minimum(x, y), np.minimum, "Minimum|ScalarMinimum"),
        "clip": Row(lambda x, unit, positive: pt.clip(x, unit, positive), np.clip, "Clip"),
        "switch": Row(lambda mask, x, y: pt.switch(mask, x, y), np.where, "Switch"),
        "cast": Row(lambda x: x.astype("float32"), keeps="Cast"),
        "ceil": Row(lambda x: pt.ceil(x), np.ceil, "Ceil"),
        "floor": Row(lambda x: pt.floor(x), np.floor, "Floor"),
        "trunc": Row(lambda x: pt.trunc(x), np.trunc, "Trunc"),
        "round": Row(lambda x: pt.round(x, "half_to_even"), np.rint, "RoundHalfToEven"),
        "round_away": Row(
            lambda x: pt.round(x, "half_away_from_zero"),
            lambda x: np.trunc(x + np.copysign(0.5, x)),
            "RoundHalfAwayFromZero",
        ),
        "lt": Row(lambda i, j: i < j, keeps="LT"),
        "le": Row(lambda i, j: i <= j, keeps="LE"),
        "gt": Row(lambda i, j: i > j, keeps="GT"),
        "ge": Row(lambda i, j: i >= j, keeps="GE"),
        "eq": Row(lambda i, j: pt.eq(i, j), np.equal, "EQ"),
        "neq": Row(lambda i, j: pt.neq(i, j), np.not_equal, "NEQ"),
        "isnan": Row(lambda gappy: pt.isnan(gappy), np.isnan, "IsNan"),
        "isinf": Row(lambda gappy: pt.isinf(gappy), np.isinf, "IsInf"),
        "and": Row(lambda i, j: i & j, keeps="AND"),
        "or": Row(lambda i, j: i | j, keeps="OR"),
        "xor": Row(lambda i, j: i ^ j, keeps="XOR"),
        "invert": Row(lambda i: ~i, keeps="Invert"),
        "conj": Row(lambda z: pt.conj(z), np.conj, "Conj"),
        "exp_float32": Row(lambda x32: pt.exp(x32), np.exp, "Exp"),
        "exp2": Row(lambda x: pt.exp2(x), np.exp2, "Exp2"),
        "expm1": Row(lambda x: pt.expm1(x), np.expm1, "Expm1"),
        "log": Row(lambda positive: pt.log(positive), np.log, "Log"),
        "log2": Row(lambda positive: pt.log2(positive), np.log2, "Log2"),
        "log10": Row(lambda positive: pt.log10(positive), np.log10, "Log10"),
        "log1p": Row(lambda unit: pt.log1p(unit), np.log1p, "Log1p"),
        "logaddexp": Row(lambda x, y: pt.logaddexp(x, y), np.logaddexp),
        "sin": Row(lambda x: pt.sin(x), np.sin, "Sin"),
        "cos": Row(lambda x: pt.cos(x), np.cos, "Cos"),
        "tan": Row(lambda x: pt.tan(x), np.tan, "Tan"),
        "arcsin": Row(lambda unit: pt.arcsin(unit), np.arcsin, "ArcSin"),
        "arccos": Row(lambda unit: pt.arccos(unit), np.arccos, "ArcCos"),
        "arctan": Row(lambda x: pt.arctan(x), np.arctan, "ArcTan"),
        "arctan2": Row(lambda x, y: pt.arctan2(x, y), np.arctan2, "ArcTan2"),
        "sinh": Row(lambda x: pt.sinh(x), np.sinh, "Sinh"),
        "cosh": Row(lambda x: pt.cosh(x), np.cosh, "Cosh"),
        "tanh": Row(lambda x: pt.tanh(x), np.tanh, "Tanh"),
        "arcsinh": Row(lambda x: pt.arcsinh(x), np.arcsinh, "ArcSinh"),
        "arccosh": Row(lambda positive: pt.arccosh(positive), np.arccosh, "ArcCosh"),
        "arctanh": Row(lambda unit: pt.arctanh(unit), np.arctanh, "ArcTanh"),
    }


class Special(_Table):
    """One special function over 1,000 values."""

    # PyTensor's own series for some of them are good to about that.
    tolerance = 1e-6
    inputs: Inputs = {
        "x": lambda rng: rng.normal(size=_FEW),
        "a": lambda rng: rng.uniform(1, 5, _FEW),
        "b": lambda rng: rng.uniform(1, 5, _FEW),
        "unit": lambda rng: rng.uniform(0.05, 0.95, _FEW),
        "negative": lambda rng: rng.uniform(-5, -0.1, _FEW),
    }
    rows: Rows = {
        "sigmoid": Row(lambda x: pt.sigmoid(x), lambda x: scipy.special.expit(x), "Sigmoid"),
        "softplus": Row(lambda x: pt.softplus(x), lambda x: np.logaddexp(0, x), "Softplus"),
        "log1mexp": Row(
            lambda negative: pt.log1mexp(negative), lambda x: np.log(-np.expm1(x)), "Log1mexp"
        ),
        "erf": Row(lambda x: pt.erf(x), lambda x: scipy.special.erf(x), "Erf"),
        "erfc": Row(lambda x: pt.erfc(x), lambda x: scipy.special.erfc(x), "Erfc"),
        "erfcx": Row(lambda x: pt.erfcx(x), lambda x: scipy.special.erfcx(x), "Erfcx"),
        "erfinv": Row(lambda unit: pt.erfinv(unit), lambda p: scipy.special.erfinv(p), "Erfinv"),
        "gamma": Row(lambda a: pt.gamma(a), lambda a: scipy.special.gamma(a), "Gamma"),
        "gammaln": Row(lambda a: pt.gammaln(a), lambda a: scipy.special.gammaln(a), "GammaLn"),
        "digamma": Row(lambda a: pt.psi(a), lambda a: scipy.special.psi(a), "Psi"),
        "trigamma": Row(
            lambda a: pytensor.grad(pt.psi(a).sum(), a), lambda a: scipy.special.polygamma(1, a)
        ),
        "gammainc": Row(
            lambda a, b: pt.gammainc(a, b), lambda a, b: scipy.special.gammainc(a, b), "GammaInc"
        ),
        "gammaincc": Row(
            lambda a, b: pt.gammaincc(a, b), lambda a, b: scipy.special.gammaincc(a, b), "GammaIncC"
        ),
        "betainc": Row(
            lambda a, b, unit: pt.betainc(a, b, unit),
            lambda a, b, x: scipy.special.betainc(a, b, x),
            "BetaInc",
        ),
        "j0": Row(lambda a: pt.j0(a), lambda a: scipy.special.j0(a), "J0"),
        "j1": Row(lambda a: pt.j1(a), lambda a: scipy.special.j1(a), "J1"),
        "ive": Row(lambda a, b: pt.ive(a, b), lambda a, b: scipy.special.ive(a, b), "Ive"),
        "kve": Row(
            lambda a, b: pt.kve(a, b),
            lambda a, b: scipy.special.kve(a, b),
            "Kve",
            _absent("kve", "2.26.3"),
        ),
    }
