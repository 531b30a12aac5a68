"""Prints a Markdown table for each group of jobs. Words pick the jobs whose names hold them."""

import compileall
import platform
import sys
import warnings
from importlib.metadata import version

from tests.benchmarks import jobs  # noqa: F401 (registers them)
from tests.benchmarks.harness import GROUPS, report
from tests.support import ROOT

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    compileall.compile_dir(ROOT / "purtree", quiet=1)  # As installing it does, and did the peers.
    peers = ", ".join(f"{name} {version(name)}" for name in ("scikit-learn", "pandas", "cartlet"))
    print(f"Python {platform.python_version()}, {peers}")
    words = [word for word in sys.argv[1:] if word != "--no-memory"]
    for title, group in GROUPS.items():
        report(title, group, words, with_memory="--no-memory" not in sys.argv)
