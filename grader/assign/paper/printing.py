"""Compiles the PDFs. Exams are set many to a document and cut apart, which is twice as fast as one by one."""

import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import pypdfium2

from gabarito.errors import InputError
from gabarito.grader.assign.paper.boxes import Exam
from gabarito.grader.assign.paper.sources import exam_source, keys_source, preamble
from gabarito.grader.assign.paper.typesetting import with_maths
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cores import cores, on_all_cores

# Together they bound the memory that Typst takes.
EXAMS_A_BATCH = 50
MOST_PROCESSES = 4


@dataclass
class Printed:
    exams: list[bytes]
    together: bytes  # each exam starts on a fresh sheet when printed on both sides
    keys: bytes


def print_exams(assignment: Assignment, exams: list[Exam]) -> Printed:
    written = on_all_cores(partial(exam_source, assignment), exams)
    keys, *sources = with_maths([keys_source(assignment, exams), *written])
    batches = ["".join(sources[start : start + EXAMS_A_BATCH]) for start in range(0, len(sources), EXAMS_A_BATCH)]
    opening = preamble(assignment)
    with ThreadPoolExecutor(min(MOST_PROCESSES, cores())) as pool:
        *documents, keys_pdf = pool.map(_compiled, [opening + source for source in (*batches, keys)])
    singles, together = [], pypdfium2.PdfDocument.new()
    for batch in map(pypdfium2.PdfDocument, documents):
        firsts = [bookmark.get_dest().get_index() for bookmark in batch.get_toc()]
        offset = len(together)
        # In one go, so that the batch's fonts are copied once.
        together.import_pages(batch)
        for first, end in pairwise([*firsts, len(batch)]):
            single = pypdfium2.PdfDocument.new()
            single.import_pages(batch, list(range(first, end)))
            singles.append(_saved(single))
            if (end - first) % 2:
                together.new_page(*batch.get_page_size(first), index=offset + end)
                offset += 1
    return Printed(singles, _saved(together), keys_pdf)


def _compiled(source: str) -> bytes:
    program = [sys.executable, "-P", str(Path(__file__).with_name("compile_pdf.py"))]
    done = subprocess.run(program, input=source.encode(), capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip() or f"it stopped with status {done.returncode}"
        raise InputError(f"Typst could not set the exams: {cause}")
    return done.stdout


def _saved(document: pypdfium2.PdfDocument) -> bytes:
    output = io.BytesIO()
    document.save(output)
    return output.getvalue()
