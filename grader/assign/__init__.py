"""Draws each student's questions, records them, and writes handouts."""
