"""How everything here is timed, and the row of the table that each measurement becomes."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

SYMEXP = str(Path(sys.executable).with_name("symexp"))
# A process's peak memory starts at its parent's, so each is started by a small parent of its own.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024)
"""


@dataclass(frozen=True)
class Comparison:
    """Our figure beside another from the same run. Lower is better, so the target bounds ours / theirs."""

    work: str
    ours: float
    beside: str
    theirs: float
    at_most: float | None
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs


@dataclass(frozen=True)
class Cost:
    """What a whole process took, its children included."""

    cpu: float
    wall: float
    megabytes: float


def seconds(work: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.perf_counter) -> float:
    """The least time of some runs: noise only ever adds."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def process(
    command: Sequence[object], repeats: int = 3, folder: Path | None = None, accept: Sequence[int] = (0,)
) -> Cost:
    """The cheapest of some runs of a command, which must end with a status that we `accept`."""
    costs = []
    for _ in range(repeats):
        report = subprocess.check_output([sys.executable, "-S", "-c", LAUNCHER, *map(str, command)], cwd=folder)
        status, *cost = map(float, report.split())
        if status not in accept:
            raise subprocess.CalledProcessError(int(status), str(command))
        costs.append(Cost(*cost))
    return min(costs, key=lambda cost: cost.cpu)
