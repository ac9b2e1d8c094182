"""What a whole command costs, start-up included."""

import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from typing import NamedTuple

# A process inherits its parent's peak memory, so a small one stands between the benchmark and the command.
LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
megabyte = 2**20 if sys.platform == "darwin" else 2**10
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / megabyte)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float = float("nan")


def run_command(arguments: Iterable[object], environment: Mapping[str, str] = os.environ) -> Cost:
    command = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "demandsheet", *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return Cost(*map(float, done.stdout.split()))
