"""Print every table of docs/speed.md, or those named: python benchmarks/run.py [NAME]..."""

import importlib
import sys

BENCHMARKS = (
    "records",
    "reading",
    "complete",
    "sampler",
    "incomplete",
    "queries",
    "worst_cases",
    "planning",
    "priors",
    "reports",
)

for name in sys.argv[1:] or BENCHMARKS:
    importlib.import_module(name).main()
