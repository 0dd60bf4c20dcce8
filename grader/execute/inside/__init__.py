"""The side that runs in students' processes. It holds no key, and nothing that it says is trusted."""
