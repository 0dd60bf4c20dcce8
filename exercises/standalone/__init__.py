"""Code that also runs where Gabarito is not installed: in handouts and in students' processes.

Its source is embedded there, so it imports only the standard library and holds no key.
"""
