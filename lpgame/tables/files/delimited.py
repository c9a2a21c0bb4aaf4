"""CSV and TSV files. pyarrow reads every cell as text, and what a cell means is decided later."""

import csv
import io
import lzma
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lpgame.model.errors import LpgameError
from lpgame.tables.files.header import HEADER_WITHIN, Wanted, folded, numbered_header
from lpgame.tables.scenario import FileSettings

SEPARATORS = ",;\t|"
ARROW_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}

_REPEATED_TEXT = pa.dictionary(pa.int32(), pa.string())  # most columns repeat their cells, so this saves memory
_BLOCK_BYTES = 4 * 2**20  # read at a time; no row may be longer


@dataclass(frozen=True)
class Layout:
    """The names of a file's columns, the separator between them, and how many lines stand above the first row."""

    header: list[str]
    separator: str
    lines_above: int


def read_delimited(path: Path, wanted: Wanted, settings: FileSettings) -> tuple[Any, Layout]:
    """The wanted columns as an Arrow table of text, and the layout of the file."""
    try:
        layout = _layout(path, wanted, settings)
        return _read_rows(path, wanted, layout, settings.encoding), layout
    except (UnicodeError, csv.Error, pa.ArrowInvalid) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise LpgameError(
                f'{path} is not {settings.encoding} text. Set encoding: Excel on Windows saves CSV as "cp1252", '
                'and Unicode text as "utf-16".'
            ) from None
        cause = str(error).splitlines()[0]
        raise LpgameError(
            f'Cannot read the table {path}. Its rows differ in length, or a quote (") is never closed: {cause}'
        ) from None


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """The bytes of the table, unpacked as its suffix says."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive, archive.open(only_member(path)) as member:
            yield member
    elif suffix == ".xz":
        with lzma.open(path) as unpacked:
            yield unpacked
    else:
        with pa.input_stream(str(path), ARROW_CODECS.get(suffix)) as stream:
            yield stream


def only_member(path: Path) -> str:
    """The name of the one file in a zip archive. What macOS adds to an archive does not count."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not Path(name).name.startswith(".")]
    if len(names) != 1:
        raise LpgameError(f"{path} holds {len(names)} files, not one table. Unpack it, and give the table's file.")
    return names[0]


def _layout(path: Path, wanted: Wanted, settings: FileSettings) -> Layout:
    with _opened(path) as stream:
        text = io.TextIOWrapper(stream, settings.encoding)
        top = islice(text, settings.skip_lines, settings.skip_lines + HEADER_WITHIN)
        lines = [line.removeprefix("\ufeff") for line in top]
    separators = settings.separator or SEPARATORS
    if not settings.header:
        return _layout_without_header(path, lines, separators, settings.skip_lines)

    # The header is the row that names the columns, and the separator is the one that makes it do so.
    layouts = []
    for start in range(len(lines)):
        for separator in separators:
            rows = csv.reader(lines[start:], delimiter=separator, skipinitialspace=separator != " ")
            header = next(rows)
            layouts.append(Layout(header, separator, settings.skip_lines + start + rows.line_num))
    cure = "If that is misread, set separator, skip_lines or encoding."
    return layouts[wanted.header_among([each.header for each in layouts], path, cure)]


def _layout_without_header(path: Path, lines: list[str], separators: str, skip_lines: int) -> Layout:
    """With no names to go by, just one separator may split the first row."""
    first_row = next((line for line in lines if line.strip()), None)
    if first_row is None:
        raise LpgameError(f"The table {path} is empty.")
    widths = {each: len(next(csv.reader([first_row], delimiter=each))) for each in separators}
    splitting = [each for each in separators if widths[each] > 1]
    if len(splitting) != 1:
        raise LpgameError(f"The first row of {path} does not show what stands between its cells. Set separator.")
    return Layout(numbered_header(widths[splitting[0]]), splitting[0], skip_lines)


def _read_rows(path: Path, wanted: Wanted, layout: Layout, encoding: str) -> Any:
    positions = wanted.positions(layout.header)
    # Columns that nobody wants are still read, block by block, since a stray quote in one can swallow rows.
    types = {str(at): _REPEATED_TEXT if at in positions.values() else pa.binary() for at in range(len(layout.header))}

    has_empty_cells_as_lines = wanted.whole and len(layout.header) == 1

    def on_ragged_row(row: Any) -> str:
        return "error" if row.text.strip(layout.separator + " \t") else "skip"

    blocks: dict[str, list[Any]] = {name: [] for name in positions}
    spanning_cells = []
    with _opened(path) as stream:
        reader = pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(
                skip_rows=layout.lines_above, column_names=list(types), encoding=encoding, block_size=_BLOCK_BYTES
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=True,
                ignore_empty_lines=not has_empty_cells_as_lines,
                invalid_row_handler=on_ragged_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
        )
        for block in reader:
            spanning_cells += _cells_of_several_lines(block, layout)
            rows = block if wanted.whole else _without_empty_rows(block)
            for name, at in positions.items():
                blocks[name].append(rows.column(at).cast(_smallest_type([rows.column(at)])))
    table = pa.table({name: _joined(blocks.pop(name)) for name in positions})
    if spanning_cells:
        (label_at,) = Wanted(wanted.label, ()).positions(layout.header).values()
        labels = table.column(list(positions.values()).index(label_at)).unique().drop_null().to_pylist()
        _refuse_swallowed_rows(path, layout, spanning_cells, label_at, labels)
    return table


def _smallest_type(blocks: list[Any]) -> Any:
    """Most columns have few different cells, and then a row needs one or two bytes to point to its own."""
    most = max((len(block.dictionary) for block in blocks), default=0)
    return pa.dictionary(pa.from_numpy_dtype(np.min_scalar_type(most)), pa.string())


def _joined(blocks: list[Any]) -> Any:
    kind = _smallest_type(blocks)
    return pa.chunked_array([block.cast(kind) for block in blocks], kind)


def _without_empty_rows(block: Any) -> Any:
    """A row of separators alone is no row."""
    if not all(column.null_count for column in block.columns):
        return block
    is_empty = reduce(pc.and_, map(pc.is_null, block.columns))
    return block.filter(pc.invert(is_empty))


def _cells_of_several_lines(block: Any, layout: Layout) -> list[tuple[int, str]]:
    """The cells that hold a line break and as many separators as a row, each with its column."""
    found = []
    for at, column in enumerate(block.columns):
        cells = column.dictionary if pa.types.is_dictionary(column.type) else column
        content = cells.buffers()[2].to_pybytes()  # all cells end to end, which is quick to search
        if b"\n" in content or b"\r" in content:
            wide = cells.filter(pc.greater_equal(pc.count_substring(cells, layout.separator), len(layout.header) - 1))
            texts = (cell.decode(errors="replace") for cell in wide.cast(pa.binary()).to_pylist())
            found += [(at, text) for text in texts if "\n" in text or "\r" in text]
    return found


def _refuse_swallowed_rows(
    path: Path, layout: Layout, spanning_cells: Iterable[tuple[int, str]], label_at: int, labels: Iterable[str]
) -> None:
    """A stray quote makes one cell of the rows up to the next quote.

    Free text may span lines too. What gives rows away is a line with a label in the label's place.
    """
    known = set(map(folded, labels))
    for at, text in spanning_cells:
        lines = (layout.separator * at + text).splitlines()
        rows = (line.split(layout.separator) for line in lines)
        if any(len(row) > label_at and folded(row[label_at]) in known - {""} for row in rows):
            raise LpgameError(
                f'In {path}, a quote (") before {text.splitlines()[0][:40]!r} in column {layout.header[at]!r} is not '
                f"closed on its line, and swallows the next {len(lines) - 1:,} rows. Remove the quote, or close it."
            )
