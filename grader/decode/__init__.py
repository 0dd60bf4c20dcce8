"""Reads submitted files and finds the answers in them. Nothing here runs any of it."""
