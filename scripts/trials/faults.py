"""Kill `run` at random moments, start two at once, and fill its disk. Exits 1 on any harm."""

import argparse
import contextlib
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import psutil

from pytensor_bench.cli.init import init
from pytensor_bench.store import records
from pytensor_bench.system import console

_SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT)
_SECONDS_TO_DIE = 10


class HarmError(Exception):
    pass


class Victim:
    """A workspace whose processes can be told from all others by the machine's name."""

    def __init__(self, folder: Path, command: Sequence[str]) -> None:
        self.folder, self._command = folder, command
        self._name = f"faults-{os.getpid()}-{folder.name}"
        self.log = folder.parent / f"{folder.name}.log"
        with contextlib.redirect_stdout(None):
            init(folder, None)

    def start(self) -> "subprocess.Popen[bytes]":
        # LOGNAME is among the few variables that reach a benchmark.
        variables = {"PYTENSOR_BENCH_MACHINE": "faults", "LOGNAME": self._name}
        with self.log.open("wb") as log:
            return subprocess.Popen(
                [sys.executable, "-m", *self._command],
                cwd=self.folder,
                env=os.environ | variables,
                stdout=log,
                stderr=log,
                start_new_session=True,
                # A shell's background job starts with SIGINT ignored.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    def values(self) -> dict[tuple[str, str], float | None]:
        stored, damaged = records.read_with_damaged(self.folder / "results/releases")
        require(not damaged, f"damaged files: {damaged}")
        return {(r.commit, name): each.value for r in stored for name, each in r.readings.items()}

    def kill_after(self, seconds: float, number: signal.Signals) -> bool:
        """Whether it was still running. Nothing stored may be lost, changed or failed by it."""
        before, process = self.values(), self.start()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(seconds)
        was_running = process.poll() is None
        if was_running:
            # A terminal sends Ctrl-C to the whole group. The others come to the one process.
            (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        process.wait(_SECONDS_TO_DIE)
        self.require_no_process()
        after = self.values()
        require(before.items() <= after.items(), "a stored value was lost or measured again")
        require(all(after.values()), "a benchmark that was cut off is stored as failed")
        return was_running

    def require_no_process(self) -> None:
        deadline = time.monotonic() + _SECONDS_TO_DIE
        while left := list(self._processes()):
            require(time.monotonic() < deadline, f"still running: {left}")
            time.sleep(0.1)

    def _processes(self) -> Iterator[list[str]]:
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("LOGNAME") == self._name:
                    yield process.cmdline()


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise HarmError(complaint)


def kills(victim: Victim, count: int, longest: float, seed: int) -> int:
    """Return how many of the signals found it running."""
    chance, hits = random.Random(seed), 0
    for done in range(count):
        seconds, number = chance.uniform(0.2, longest), _SIGNALS[done % len(_SIGNALS)]
        hits += victim.kill_after(seconds, number)
        console.note(f"{number.name} after {seconds:.1f} s: {len(victim.values())} values stored")
    return hits


def finish(victim: Victim, expected: int) -> None:
    require(victim.start().wait() in (0, 1), f"the run failed:\n{victim.log.read_text()}")
    victim.require_no_process()
    values = victim.values()
    require(len(values) == expected and all(values.values()), f"incomplete: {values}")
    require((victim.folder / "html/releases/overview.html").exists(), "there is no site")


def two_at_once(victim: Victim) -> None:
    codes = sorted(process.wait() for process in [victim.start(), victim.start()])
    require(codes[0] in (0, 1) and codes[1] == 2, f"one should be refused, but they gave {codes}")


def full_disk(victim: Victim) -> None:
    """The results go on a small file system, which needs root."""
    results = victim.folder / "results"
    results.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", results], check=True)
    try:
        process = victim.start()
        while not victim.values():
            require(process.poll() is None, "it ended before it stored anything")
            time.sleep(0.05)
        with contextlib.suppress(OSError):
            (results / "filler").write_bytes(bytes(4 << 20))
        code, before, output = process.wait(), victim.values(), victim.log.read_text()
        require(code == 2 and "No space left" in output and "Traceback" not in output, output)
        require(before, "the stored values are gone")
        (results / "filler").unlink()
        shutil.copytree(results, victim.folder / "kept")
    finally:
        subprocess.run(["umount", results], check=True)
    (victim.folder / "kept").replace(results)


def main() -> int:
    parser = argparse.ArgumentParser("scripts/faults", description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--longest", type=float, default=9, help="seconds before a kill, at most")
    args = parser.parse_args()
    run = ["pytensor_bench", "run", "-b", r"(Exp|Keywords|SharedUpdate)\.time_(c|direct_numpy)"]
    try:
        with tempfile.TemporaryDirectory() as scratch:
            victim = Victim(
                Path(scratch, "killed"), [*run, "3.3.7", "3.3.8", "3.4.1", "--budget", "20"]
            )
            hits = kills(victim, args.kills, args.longest, args.seed)
            finish(victim, expected=24)
            print(f"{hits} of {args.kills} signals found it running. Nothing was lost or left.")
            short = [*run, "3.4.1", "--no-confirm"]
            two_at_once(victim := Victim(Path(scratch, "twice"), short))
            finish(victim, expected=8)
            print("Of two runs at once, one was refused.")
            if os.getuid() != 0:
                print("A full disk was not tried: mounting a small one needs root.")
                return 0
            full_disk(victim := Victim(Path(scratch, "full"), short))
            finish(victim, expected=8)
            print("A full disk ended the run with a message, and the next one went on.")
    except HarmError as error:
        console.note(f"error: {error}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
