"""`make bench`, or `make bench ONLY="training mixtures"`. Each benchmark has a process of its own."""

import subprocess
import sys

from study.allocation import cpus, processor

NAMES = [
    "training",
    "mixtures",
    "features",
    "scale",
    "trials",
    "store",
    "embeddings",
    "precision",
    "cleaning",
    "whole_study",
]

print(f"{processor()}, {cpus()} cores")
for name in sys.argv[1:] or NAMES:
    print(f"\n{name}", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], check=True)
