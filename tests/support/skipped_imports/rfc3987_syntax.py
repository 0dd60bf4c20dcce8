"""Stands in for an optional part of jsonschema that takes two seconds to load at every start of nbgrader."""

raise ImportError("left out of the tests")
