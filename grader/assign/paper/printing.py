"""Compiles the PDFs. Exams are set many to a document and cut apart, which is twice as fast as one by one."""

import io
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import pypdfium2

from gabarito.errors import InputError
from gabarito.grader.course.cores import cores

# Together they bound the memory that Typst takes.
EXAMS_A_BATCH = 50
MOST_PROCESSES = 4


@dataclass
class Stack:
    singles: list[bytes] = field(default_factory=list)
    one_sided: bytes = b""
    two_sided: bytes = b""  # with blank backs, so that each exam's questions and its answers start on a fresh sheet


def compile_all(preamble: str, jobs: Sequence[Sequence[str]]) -> list[list[bytes]]:
    """For each job, the documents that hold its sources in order."""
    with ThreadPoolExecutor(min(MOST_PROCESSES, cores())) as pool:
        running = [[pool.submit(_compiled, preamble, batch) for batch in _batches(job)] for job in jobs]
        return [[each.result() for each in job] for job in running]


def stack(documents: Iterable[bytes], answer_pages: Iterable[int]) -> Stack:
    """`answer_pages` is how many each exam ends with."""
    singles, together, counts = [], pypdfium2.PdfDocument.new(), iter(answer_pages)
    parts: list[int] = []  # the lengths of each exam's questions and of its answers
    for batch in map(pypdfium2.PdfDocument, documents):
        firsts = [bookmark.get_dest().get_index() for bookmark in batch.get_toc()]
        # In one go, so that the batch's fonts are copied once.
        together.import_pages(batch)
        for (first, end), answers in zip(pairwise([*firsts, len(batch)]), counts, strict=False):
            single = pypdfium2.PdfDocument.new()
            single.import_pages(batch, list(range(first, end)))
            singles.append(_saved(single))
            parts += [end - first - answers, answers]
    one_sided, end = _saved(together), 0
    for length in parts:
        if length % 2:
            together.new_page(*together.get_page_size(end), index=end + length)
        end += length + length % 2
    return Stack(singles, one_sided, _saved(together))


def joined(documents: Iterable[bytes]) -> bytes:
    together = pypdfium2.PdfDocument.new()
    for document in documents:
        together.import_pages(pypdfium2.PdfDocument(document))
    return _saved(together)


def _batches(sources: Sequence[str]) -> Iterator[Sequence[str]]:
    return (sources[start : start + EXAMS_A_BATCH] for start in range(0, len(sources), EXAMS_A_BATCH))


def _compiled(preamble: str, sources: Sequence[str]) -> bytes:
    program = [sys.executable, "-P", str(Path(__file__).with_name("compile_pdf.py"))]
    done = subprocess.run(program, input="".join([preamble, *sources]).encode(), capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip() or f"it stopped with status {done.returncode}"
        raise InputError(f"Typst could not set the exams: {cause}")
    return done.stdout


def _saved(document: pypdfium2.PdfDocument) -> bytes:
    output = io.BytesIO()
    document.save(output)
    return output.getvalue()
