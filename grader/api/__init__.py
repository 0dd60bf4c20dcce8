"""The public functions that combine several stages. Import them from `gabarito.grader`."""
