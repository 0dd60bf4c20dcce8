"""Runs the tests' state machine for longer: python benchmarks/term_sequences.py [SEQUENCES [FIRST_SEED]]

It prints the steps of each sequence that fails. To repeat one, run 1 sequence from its seed.
"""

import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.term_machine import Term, new_start


def main(sequences: int = 1000, first_seed: int = 0) -> int:
    began, steps, failures = time.perf_counter(), Counter[str](), 0
    with tempfile.TemporaryDirectory() as shared:
        start = new_start(Path(shared))
        for done, seed in enumerate(range(first_seed, first_seed + sequences), 1):
            with tempfile.TemporaryDirectory() as folder:
                term = Term(start, Path(folder), seed)
                try:
                    term.run()
                except Exception:
                    failures += 1
                    traceback.print_exc(limit=-2)
                steps.update(line.split()[0] for line in term.log)
            if done % 50 == 0 or done == sequences:
                seconds = time.perf_counter() - began
                print(f"{done} sequences, {steps.total()} steps, {failures} failures, {seconds:.0f} s", flush=True)
    print(", ".join(f"{count} {name}" for name, count in steps.most_common()))
    return failures


if __name__ == "__main__":
    sys.exit(1 if main(*map(int, sys.argv[1:])) else 0)
