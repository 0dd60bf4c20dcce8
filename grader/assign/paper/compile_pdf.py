"""A program that turns Typst source on standard input into a PDF on standard output.

Typst holds the GIL and keeps its caches, so each batch gets a process. Run by path, this imports nothing of ours.
"""

import sys

import typst

if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(typst.compile(sys.stdin.buffer.read(), format="pdf", pdf_tags=False))
    except typst.TypstError as error:
        sys.exit(error.message)
