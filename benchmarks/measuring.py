"""What the benchmarks share. Memory and other processes' CPU are read from Linux's /proc."""

import os
import re
from collections.abc import Sequence
from pathlib import Path


def megabytes(field: str, process: int | str = "self") -> float:
    """VmRSS is a process's memory now, and VmHWM its peak."""
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) * 1024 / 1e6


def cpu_seconds(process: int) -> float:
    user, system = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def p99(values: Sequence[float]) -> float:
    return sorted(values)[-(-len(values) * 99 // 100) - 1]


def report(what: str, figures: str) -> None:
    print(f"| {what} | {figures} |", flush=True)
