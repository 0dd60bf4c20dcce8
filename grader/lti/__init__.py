"""LTI 1.3 Advantage: launches from a learning platform, its list of people, and the grades that go back to it."""
