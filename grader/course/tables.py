"""Tables as people save them, in CSV or xlsx, and CSV that a spreadsheet cannot take for a formula."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from gabarito.errors import InputError
from gabarito.grader.course.encoding import decoded
from gabarito.templates.causes import cause

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")  # The last two are refused, with advice.
MOST_MEGABYTES = 20
MOST_ROWS = 100_000
HEADER_WITHIN = 30  # rows from the top
_DELIMITERS = ",;\t|"
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a")) | {0xA0: " "}
# Also after a separator inside a cell, where a spreadsheet set to another region would cut the line.
_FORMULA_START = re.compile(r"^(?=\s*[=+@-])|(?<=[;,\t])(?=[=+@-])")
_GUARD = re.compile(r"^'(?=\s*[=+@-])|(?<=[;,\t])'(?=[=+@-])")
_PLAIN_NUMBER = re.compile(r"[-+]?[\d.,]*")

Columns = Mapping[str, Sequence[str]]  # our name for a column, and the headers that it goes by, the surest first
Cell = str | float | None
Grid = list[list[str]]


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet counts it
    cells: list[str]  # trimmed, one for each header
    columns: dict[str, int]

    def __getitem__(self, column: str) -> str:
        """The cell under one of the columns asked for; empty when the table lacks that column."""
        return self.cells[self.columns[column]] if column in self.columns else ""


@dataclass(frozen=True)
class Spreadsheet:
    path: Path
    header: list[str]
    columns: dict[str, int]  # the position of each column asked for that is there
    rows: list[Row]  # those under the header, without the empty ones
    delimiter: str = ","

    def error(self, row: Row, problem: str) -> InputError:
        return InputError(cause("in_row", path=self.path, row=row.number, problem=problem))


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """Letters and digits only, without case or accents, so that `E-mail` is `email` and `JOÃO` is `Joao`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def read_table(path: Path, columns: Columns, required: Collection[str] = ()) -> Spreadsheet:
    """Every cell comes as text. The header is the row near the top that has most of `columns`, compared by `fold`."""
    if path.stat().st_size > MOST_MEGABYTES * 2**20:
        raise InputError(cause("faults.large_table", path=path, megabytes=MOST_MEGABYTES, unpacked=False))
    content = path.read_bytes()
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(cause("faults.old_workbook", path=path))
    delimiter = ","
    if content.startswith(b"PK\x03\x04"):
        grid = _only_sheet(path, _sheets(path, content), columns)
    else:
        text = decoded(path, content)
        delimiter = max(_DELIMITERS, key=lambda each: _merit(_csv_top(text, each), columns))
        grid = _csv_grid(path, text, delimiter)
    if not any(map(any, grid)):
        raise InputError(cause("faults.empty_table", path=path))
    top, found = _header(grid, columns)
    header = grid[top]
    if lacking := [column for column in required if column not in found]:
        names = ", ".join(f"'{name}'" for name in columns[lacking[0]][:6])
        seen = ", ".join(f"'{name[:40]}'" for name in header[:12] if name)
        raise InputError(cause("faults.no_column", path=path, column=lacking[0], names=names, row=top + 1, seen=seen))
    folded = [fold(name) for name in header]
    if repeated := [header[index] for index in found.values() if header.count(header[index]) > 1]:
        raise InputError(
            cause("in_row", path=path, row=top + 1, problem=cause("faults.repeated_column", name=repeated[0]))
        )
    table = Spreadsheet(path, header, found, [], delimiter)
    for number, cells in enumerate(grid[top + 1 :], top + 2):
        row = Row(number, (cells + [""] * len(header))[: len(header)], found)
        if any(cells[len(header) :]):
            raise table.error(row, cause("faults.extra_cells", delimiter=repr(delimiter)))
        # Lists that are printed by page, or pasted together, repeat their header.
        if any(cells) and not all(fold(cell) == name for cell, name in zip(row.cells, folded, strict=True)):
            table.rows.append(row)
    return table


def as_text(cell: str) -> str:
    """What a spreadsheet cannot take for a formula."""
    return cell if _PLAIN_NUMBER.fullmatch(cell) else _FORMULA_START.sub("'", cell)


def write_csv(rows: Iterable[Iterable[Cell]], delimiter: str = ",", decimal: str = ".") -> bytes:
    """UTF-8 with a byte-order mark, without which Excel garbles accents. None is an empty cell."""

    def written(cell: Cell) -> str:
        if cell is None:
            return ""
        if isinstance(cell, str):
            return as_text(cell)
        return f"{round(cell, 6) + 0:f}".rstrip("0").rstrip(".").replace(".", decimal)

    output = io.StringIO()
    csv.writer(output, delimiter=delimiter).writerows(map(written, row) for row in rows)
    return output.getvalue().encode("utf-8-sig")


def as_read_back(text: str) -> str:
    """A cell's text without the apostrophes by which `write_csv` keeps it from being a formula."""
    return _GUARD.sub("", _clean(text.replace("\r\n", "\n")))


def _header(grid: Grid, columns: Columns) -> tuple[int, dict[str, int]]:
    """The index of the header's row, and where each column is in it."""
    names = {column: [fold(name) for name in aliases] for column, aliases in columns.items()}

    def located(cells: list[str]) -> dict[str, int]:
        folded = [fold(cell) for cell in cells]
        places = {column: [folded.index(name) for name in each if name in folded] for column, each in names.items()}
        return {column: indexes[0] for column, indexes in places.items() if indexes}

    candidates = ((index, located(cells)) for index, cells in enumerate(grid[:HEADER_WITHIN]) if any(cells))
    return max(candidates, key=lambda candidate: len(candidate[1]), default=(0, {}))


def _merit(grid: Grid, columns: Columns) -> int:
    return len(_header(grid, columns)[1])


def _clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.translate(_INVISIBLE)).strip()


def _csv_top(text: str, delimiter: str) -> Grid:
    lines = islice(io.StringIO(text, newline=""), HEADER_WITHIN)
    return list(csv.reader((line[:4000] for line in lines), delimiter=delimiter, skipinitialspace=True))


def _csv_grid(path: Path, text: str, delimiter: str) -> Grid:
    grid: Grid = []
    csv.field_size_limit(MOST_MEGABYTES * 2**20)  # a Moodle worksheet carries each student's online text
    try:
        for cells in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True):
            grid.append([_clean(cell) for cell in cells])
            _check_length(path, grid)
    except csv.Error:
        raise InputError(cause("in_row", path=path, row=len(grid) + 1, problem=cause("faults.open_quote"))) from None
    return grid


def _check_length(path: Path, grid: Grid) -> None:
    if len(grid) > MOST_ROWS:
        raise InputError(cause("faults.long_table", path=path, rows=MOST_ROWS))


def _sheets(path: Path, content: bytes) -> dict[str, Grid]:
    import zipfile

    import openpyxl

    sheets: dict[str, Grid] = {}
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if "META-INF/manifest.xml" in archive.namelist():
            raise InputError(cause("faults.open_document", path=path))
        if sum(entry.file_size for entry in archive.infolist()) > MOST_MEGABYTES * 2**20:
            raise InputError(cause("faults.large_table", path=path, megabytes=MOST_MEGABYTES, unpacked=True))
        warnings.filterwarnings("ignore", module="openpyxl")  # It warns of styles and features that we do not read.
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs state a wrong size
                grid = sheets[sheet.title] = []
                for cells in sheet.iter_rows():
                    grid.append([_shown(cell) for cell in cells])
                    _check_length(path, grid)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise InputError(cause("faults.bad_workbook", path=path, error=str(error))) from None
    for grid in sheets.values():
        width = max(map(len, grid), default=0)
        for row in grid:
            row += [""] * (width - len(row))
    return sheets


def _shown(cell: Any) -> str:
    """A cell's value as text: `7` is `007` under the format 000, and a date is in ISO form."""
    if isinstance(cell.value, int | float) and not isinstance(cell.value, bool):
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return f"{cell.value:.15g}".zfill(digits)
    return "" if cell.value is None else _clean(str(cell.value))


def _only_sheet(path: Path, sheets: dict[str, Grid], columns: Columns) -> Grid:
    merits = {title: _merit(grid, columns) for title, grid in sheets.items() if any(map(any, grid))}
    best = [title for title, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1 and merits[best[0]]:
        raise InputError(cause("faults.two_sheets", path=path, one=best[0], other=best[1]))
    return sheets[best[0]] if best else []
