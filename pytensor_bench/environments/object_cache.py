"""Compile one of PyTensor's C modules, unless the very same one has been compiled before.

Every revision has its own compile folder, because PyTensor's own cache trusts version numbers in
its Ops. This cache trusts only content: the source, the flags, and the headers that come from
the revision. The folder of objects already stands for the stack, the compiler and the CPU.

It runs as a script in the measured environment: OBJECTS SITE COMPILER ARGUMENT...
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path


def content_key(arguments: list[str], output: Path, site: Path) -> str:
    parts = []
    for argument in arguments:
        parts.append(argument.replace(str(output.parent), "").replace(str(site), "").encode())
        path = Path(argument[2:] if argument.startswith(("-I", "-L")) else argument)
        if path.is_relative_to(site) and path.is_dir():
            files = (file for file in path.rglob("*") if "__pycache__" not in file.parts)
            for file in sorted(filter(Path.is_file, files)):
                parts += [str(file.relative_to(site)).encode(), file.read_bytes()]
        elif not argument.startswith("-") and path != output and path.is_file():
            parts.append(path.read_bytes())
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()


def main(objects: str, site: str, compiler: str, *rest: str) -> int:
    arguments = list(rest)
    output = Path(arguments[arguments.index("-o") + 1])
    stored = Path(objects) / content_key(arguments, output, Path(site))
    if stored.exists():
        shutil.copy(stored, output)
        return 0
    code = subprocess.call([compiler, *arguments])
    if code == 0:
        stored.parent.mkdir(parents=True, exist_ok=True)
        draft = stored.with_suffix(f".{os.getpid()}")
        shutil.copy(output, draft)
        draft.replace(stored)
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
