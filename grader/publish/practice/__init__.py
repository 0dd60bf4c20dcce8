"""The static practice site: exercises and statements that the course does not grade, and three simulators."""
