"""The kinds of item. Each is one subclass of `Question`, in a module that has the kind's name.

The stages ask a question to draw, record, render, read and judge itself, and never ask which kind it is. To add a
kind, add its module here. Its items set `kind` to the module's name. `docs/architecture.md` has the steps.
"""
