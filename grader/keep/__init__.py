"""The gradebook and stored results, and where each student stands under the current policy."""
