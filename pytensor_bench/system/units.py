"""Numbers as a person reads them."""

from collections.abc import Mapping, Sequence


def quantity(value: float, unit: str = "seconds") -> str:
    if not value:
        return "0"
    if unit != "seconds":
        return f"{value / 2**20:.0f} MiB" if unit == "bytes" else f"{value:,.0f} {unit}"
    scale, name = next(
        (pair for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if abs(value) >= 0.9995 * pair[0]),
        (1e-9, "ns"),
    )
    return f"{_three_digits(value / scale)} {name}"


def times(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 1 else f"{_three_digits(ratio)}x"


def change(ratio: float | None, interval: Sequence[float] | None = None) -> str:
    """With a digit more for the small changes that counts can show."""
    if ratio is None:
        return ""
    digits = 3 if 0.9 < ratio < 1.1 or ratio < 0.1 else 2
    span = f" ({interval[0]:.{digits}f} to {interval[1]:.{digits}f})" if interval else ""
    return f"{ratio:.{digits}f}x{span}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 or noun.endswith("s") else "s")


def first_of(names: Sequence[str]) -> str:
    """The first name, and how many follow it."""
    return "".join(names[:1]) + (f" and {len(names) - 1} more" if names[1:] else "")


def version_changes(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """Of the packages that both sides imported, apart from PyTensor."""
    shared = (name for name in before if name in after and name != "pytensor")
    return {
        name: f"{before[name]} to {after[name]}" for name in shared if before[name] != after[name]
    }


def listing(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())


def _three_digits(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"
