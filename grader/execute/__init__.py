"""Runs students' code in confined processes, and gets plain data back."""
