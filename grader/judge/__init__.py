"""Turns answers into scores. The judge holds the keys, and so never runs a student's code."""
