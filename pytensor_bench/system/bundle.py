"""Where the suite, the locks and the site's sources are: in the checkout, or in the wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
IS_CHECKOUT = not (_PACKAGE / "bundled").is_dir()
ROOT = _PACKAGE.parent if IS_CHECKOUT else _PACKAGE / "bundled"
BENCHMARKS = ROOT / "benchmarks"
ENVS = ROOT / "envs"
HTML = ROOT / "html"
