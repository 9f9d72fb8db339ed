"""Whole commands, timed. Peers come from PATH, and one that is missing is skipped."""

import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

THREADS = 2
MTLAB = f"'{sys.executable}' -m mtlab"
FLAGS = f"--threads {THREADS} --quiet"
# A process starts with its parent's peak of memory, so a small one must stand between.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(["bash", "-ec", sys.argv[1]], stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
print(time.perf_counter() - started, peak)
sys.exit(status)
"""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # the largest process's peak

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def run(command, threads=THREADS):
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    launcher = [sys.executable, "-S", "-c", LAUNCHER, command]
    result = subprocess.run(launcher, env=environment, capture_output=True)
    if result.returncode:
        sys.exit(f"{command}\n{result.stderr.decode(errors='replace')[-2000:]}")
    return Cost(*map(float, result.stdout.split()))


def side_by_side(commands, repeats):
    """The median cost of each command. They take turns, so that drift affects all alike."""
    rounds = [[run(command) for command in commands] for _ in range(repeats)]
    return [
        Cost(*map(statistics.median, zip(*costs, strict=True)))
        for costs in zip(*rounds, strict=True)
    ]


def have(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    if missing:
        print(f"skipped: {', '.join(missing)} not on PATH")
    return not missing


def bleu_of(reference, output, flags=""):
    report = subprocess.check_output(
        f"{MTLAB} bleu -r '{reference}' {output} --json {flags}", shell=True
    )
    return json.loads(report)["systems"][0]["bleu"]


def lines(path):
    return Path(path).read_bytes().decode().split("\n")[:-1]


def write(path, rows):
    Path(path).write_bytes("".join(f"{row}\n" for row in rows).encode())


def main(description, benchmarks, warm_up):
    """Run the chosen benchmarks, each in a scratch folder, after compiling the kernels."""
    by_name = {benchmark.__name__: benchmark for benchmark in benchmarks}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of data sets: see corpora/README.md")
    parser.add_argument("names", nargs="*", help=f"default: all of {', '.join(by_name)}")
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    sys.stdout.reconfigure(line_buffering=True)
    for benchmark in [warm_up, *(by_name[name] for name in arguments.names or by_name)]:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            print(f"## {benchmark.__name__}")
            benchmark(data)
            os.chdir(data)


def quick_main(description, benchmark):
    """Run a benchmark that needs no data sets, and has a quick mode, in a scratch folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", nargs="?", default=os.environ.get("MTLAB_DATA"), help="holds kftt")
    parser.add_argument("--quick", action="store_true", help="inputs of a tenth the size")
    arguments = parser.parse_args()
    data = arguments.data and Path(arguments.data).resolve()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        benchmark(data, arguments.quick)
