"""Scanned answer pages.

`files`, `locating`, `boxes` and `intake` look at pictures, and need the scan extra. The other modules work from what
those stored, so that marking needs no OpenCV.
"""
