"""Keeps the suite quick."""

import os
import sys
from pathlib import Path

SKIPPED_IMPORTS = str(Path(__file__).parent / "support" / "skipped_imports")
# These take longest, so they start first and the workers finish together.
SLOW_FOLDERS = ("tests/grader/run/", "tests/grader/execute/", "tests/test_docs", "tests/grader/")

sys.path.insert(0, SKIPPED_IMPORTS)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), SKIPPED_IMPORTS]))
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [*map(item.nodeid.startswith, SLOW_FOLDERS), True].index(True))
