"""Compile one of PyTensor's C modules, unless the very same one has been compiled before.

Every revision has its own compile folder, because PyTensor's own cache trusts version numbers in
its Ops. This cache trusts only content: the source, the flags, and the headers that come from
the revision. The folder of objects already stands for the stack, the compiler and the CPU.

It runs as a script in the measured environment: OBJECTS SITE COMPILER ARGUMENT...
"""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

_COMMON_START = re.compile(rb"(#include .*\n)*?#include <numpy/arrayscalars.h>\n")
_LINKING = ("-l", "-L", "-Wl,")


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
    stored = Path(objects) / f"{content_key(arguments, output, Path(site))}.module"
    if module := _verified(stored):
        output.write_bytes(module)
        output.chmod(0o755)
        # The cache drops what has been unused for longest.
        stored.touch()
        return 0
    headers = Path(objects).parent.with_name("headers") / Path(objects).name
    shortcut = _precompiled(headers, Path(site), compiler, arguments)
    is_done = shortcut and _succeeds([compiler, *shortcut, *arguments])
    code = 0 if is_done else subprocess.call([compiler, *arguments])
    if code == 0:
        stored.parent.mkdir(parents=True, exist_ok=True)
        draft = stored.with_suffix(f".{os.getpid()}")
        module = output.read_bytes()
        draft.write_bytes(hashlib.sha256(module).digest() + module)
        draft.replace(stored)
        if shortcut and not is_done:
            # The precompiled header was at fault, and the next module makes it again.
            Path(shortcut[-1]).unlink(missing_ok=True)
    return code


def _verified(stored: Path) -> bytes | None:
    """The module, if it still has the digest that is stored before it."""
    try:
        content = stored.read_bytes()
    except FileNotFoundError:
        return None
    digest, module = content[:32], content[32:]
    return module if hashlib.sha256(module).digest() == digest else None


def _precompiled(folder: Path, site: Path, compiler: str, arguments: list[str]) -> list[str]:
    """The options that spare g++ the headers with which each module starts: half of its time."""
    place = arguments.index("-o")
    output, rest = Path(arguments[place + 1]), arguments[:place] + arguments[place + 2 :]
    sources = [each for each in rest if each.endswith(".cpp")]
    start = _COMMON_START.match(Path(sources[0]).read_bytes()) if len(sources) == 1 else None
    if not start or rest[0] != "-shared":
        return []
    flags = [each for each in rest[1:] if each not in sources and not each.startswith(_LINKING)]
    key = hashlib.sha256(content_key(flags, output, site).encode() + start[0]).hexdigest()
    header = folder / f"{key}.h"
    built = header.with_suffix(".h.gch")
    if not all(each.exists() and each.stat().st_size for each in (header, built)):
        folder.mkdir(parents=True, exist_ok=True)
        draft = header.with_suffix(f".{os.getpid()}")
        draft.write_bytes(start[0])
        draft.replace(header)
        if not _succeeds([compiler, *flags, "-x", "c++-header", str(header), "-o", str(draft)]):
            return []
        draft.replace(built)
    return ["-include", str(header)]


def _succeeds(command: list[str]) -> bool:
    """Quietly, since the plain command then gives the error."""
    return subprocess.run(command, capture_output=True).returncode == 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
