"""The path of a submission, one package a stage: assign, collect, decode, execute, judge, keep, publish.

`course` is what every stage reads, `run` drives the middle stages over a class, and `cli` is the command line.
"""
