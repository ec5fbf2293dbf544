"""Timing in interleaved rounds, and tables."""

import re
import time
from collections import defaultdict
from pathlib import Path
from statistics import median


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def milliseconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - began)


def interleaved(measures, rounds):
    """What each of the named functions gave in each round. They take turns, so that a busy moment slows them all."""
    names, results = list(measures), defaultdict(list)
    for number in range(rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(measures[name]())
    return results


def ratio(these, those):
    """The median of the rounds' own ratios."""
    return median(this / that for this, that in zip(these, those, strict=True))


def megabytes(process, measure="VmRSS"):
    """A process's resident memory on Linux, or with "VmHWM" its peak. One that is exiting has none."""
    found = re.findall(rf"{measure}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return sum(map(int, found)) * 1024 / 1e6
