"""Prints the rows of the benchmark for the Python package.

automation.py LARGE_TRACE FOLDER
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import tracefin

ROOT = Path(__file__).resolve().parents[2]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def row(what: str, figure: str, peer: str, result: str, goal: str) -> None:
    print(f"| {what} | {figure} | {peer} | {result} | {goal} |", flush=True)


def open_trace(path: str) -> None:
    with tracefin.open(path) as trace:
        # The whole time of a query that does next to nothing bounds what any other pays on top of its own.
        times = [seconds(lambda: trace.sql("select * from sched_switch limit 10")) for _ in range(500)]
        row("A question to an open trace, with its query of ten rows", f"{statistics.median(times) * 1000:.2f} ms", "", "", "5 ms")
        for table in ("sched_switch", "wakeups"):
            query = f"select * from {table} limit 1000000"
            rows, columns = trace.sql(query).shape
            median = statistics.median(seconds(lambda: trace.sql(query)) for _ in range(5))  # noqa: B023
            row(f"{rows:,} rows of `{table}` in pandas, {columns} columns", f"{median:.2f} s", "", "", "2 s")


def fleet(folder: Path) -> None:
    samples = sorted((ROOT / "tests/data/causes").glob("*.dat.zst"))
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{number}.dat" for number in range(200)]
    for number, path in enumerate(paths):
        subprocess.run(["zstd", "-qdf", samples[number % len(samples)], "-o", path], check=True)
    cores = sorted(os.sched_getaffinity(0))

    def on(count: int) -> float:
        os.sched_setaffinity(0, cores[:count])
        return seconds(lambda: tracefin.batch(paths, "select * from spikes", progress=False))

    turns = [(on(1), on(2)) for _ in range(5)]
    one, two = (statistics.median(times) for times in zip(*turns, strict=True))
    ratio = statistics.median(first / second for first, second in turns)
    row("A batch of 200 small traces on two cores", f"{two:.2f} s", f"one core {one:.2f} s", f"{ratio:.2f}×", "1.7×")


if __name__ == "__main__":
    open_trace(sys.argv[1])
    fleet(Path(sys.argv[2]))
