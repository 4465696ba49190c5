"""Regenerate the locks in envs/. scripts/relock runs this."""

import argparse
import sys

from packaging.version import Version

from pytensor_bench.environments import eras, packages, stacks
from pytensor_bench.system import bundle, console
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.storage import write_atomically

_HEADER = "# Written by scripts/relock. Edit the .toml beside it, or ../common.toml.\n"


def relock(era: eras.Era) -> None:
    pins = stacks.resolve(era.python, era.requirements)
    with_torch = stacks.resolve(
        era.python, [*pins, *eras.common_settings()["torch"]["requirements"]]
    )
    locks = {"requirements.lock": pins, "torch.lock": sorted(set(with_torch) - set(pins))}
    if era == eras.of_libraries():
        onnx = eras.common_settings()["onnx"]["requirements"]
        with_onnx = stacks.resolve(era.python, [*with_torch, *onnx])
        locks["onnx.lock"] = sorted(set(with_onnx) - set(with_torch))
    else:
        layers = {"pytest": eras.common_settings()["pytest"]}
        for major, settings in packages.pymc_settings()["majors"].items():
            if Version(settings["python"]) <= Version(era.python):
                layers[f"pymc{major}"] = settings
        for name, settings in layers.items():
            resolved = stacks.resolve(era.python, [*pins, *settings["requirements"]])
            locks[f"{name}.lock"] = sorted(set(resolved) - set(pins))
    for name, lines in locks.items():
        write_atomically(bundle.ENVS / era.name / name, _HEADER + "\n".join(lines) + "\n")
    console.note(f"Locked {era.name}: {len(pins)} packages")


def main() -> int:
    known = {era.name: era for era in [*eras.all_eras(), eras.of_libraries()]}
    parser = argparse.ArgumentParser("scripts/relock", description="Regenerate the locks in envs/.")
    parser.add_argument("eras", nargs="*", metavar="ERA", help=f"one of {', '.join(known)}")
    names = parser.parse_args().eras or list(known)
    if unknown := [name for name in names if name not in known]:
        parser.error(f"there is no era {unknown[0]}; choose from {', '.join(known)}")
    try:
        for name in names:
            relock(known[name])
    except BenchError as error:
        console.note(f"error: {error}")
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
