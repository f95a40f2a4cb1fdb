"""Printing results as Markdown tables."""

import platform
from pathlib import Path

from llvmlite.binding import get_host_cpu_name

from eyelab.results import Results


def processor() -> str:
    """The CPU's name and design, such as "AMD EPYC (znver5)"."""
    details = Path("/proc/cpuinfo")
    lines = details.read_text(encoding="utf-8").splitlines() if details.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.processor()} ({get_host_cpu_name()})"


def print_tables(title: str, results: Results, split_by: str) -> None:
    """One table for each value in the column `split_by`."""
    print(f"\n## {title}\n\n{results.method}")
    for level in results.levels(split_by):
        runs = results.where(**{split_by: level}).runs
        columns = list(dict.fromkeys(key for run in runs for key in run if key != split_by))
        rows = [columns, *([str(run.get(key, "")) for key in columns] for run in runs)]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        print(f"\n{level}:\n")
        for row in rows:
            print("| " + " | ".join(map(str.ljust, row, widths)) + " |", flush=True)
