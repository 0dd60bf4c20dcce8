"""Stores results: nbgrader's gradebook, `result.json` and the autograded notebooks."""
