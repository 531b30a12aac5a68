"""Prints a Markdown table for each group of jobs. Words pick the jobs whose names hold them."""

import platform
import sys
import warnings
from importlib.metadata import version

from tests.benchmarks import jobs  # noqa: F401 (registers them)
from tests.benchmarks.harness import GROUPS, report

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    peers = ", ".join(f"{name} {version(name)}" for name in ("scikit-learn", "pandas", "cartlet"))
    print(f"Python {platform.python_version()}, {peers}")
    words = [word for word in sys.argv[1:] if word != "--no-memory"]
    for title, group in GROUPS.items():
        report(title, group, words, with_memory="--no-memory" not in sys.argv)
