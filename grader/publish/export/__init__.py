"""Grades and feedback as files that other systems take."""
