"""The host side of pytensor-bench: the asv plugin and the command."""

from pytensor_bench import _released

_released.keep_importable()
