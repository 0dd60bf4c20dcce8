"""The gradebook and stored results, and the one place where they are added up to each student's total."""
