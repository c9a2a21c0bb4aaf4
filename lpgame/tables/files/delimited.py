"""CSV and TSV files. pyarrow reads every cell as text, and what a cell means is decided later."""

import csv
import io
import lzma
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lpgame.model.errors import LpgameError
from lpgame.tables.columns.numerals import Mark, mark_among
from lpgame.tables.files.header import HEADER_WITHIN, Wanted, numbered_header
from lpgame.tables.files.quotes import quotes_all_text, refuse_swallowed_rows, without_spaced_quotes
from lpgame.tables.sections import FileSettings

SEPARATORS = ",;\t|"
ARROW_CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}

_REPEATED_TEXT = pa.dictionary(pa.int32(), pa.string())  # most columns repeat their cells, so this saves memory
_BLOCK_BYTES = 4 * 2**20  # read at a time; no row may be longer
_LONGEST_CELL = 2**31 - 1  # the most that Python's csv module takes on every system
_LINES_FOR_DECIMAL_MARK = 500


@dataclass(frozen=True)
class Layout:
    """The names of a file's columns, the separator between them, and how many lines stand above the first row.

    `decimal_shown` is the decimal mark that the numbers at the top of the file prove, if they all prove the same.
    A file `ends_in_header` if not even a line end follows that. `quotes_all_text` is judged by its top too.
    """

    header: list[str]
    separator: str
    lines_above: int
    decimal_shown: Mark | None = None
    ends_in_header: bool = False
    quotes_all_text: bool = False


def layout_of(path: Path, wanted: Wanted, settings: FileSettings) -> Layout:
    """Find the header and the separator in the top lines of a file."""
    with _naming_mistakes(path, settings.encoding), _opened(path) as stream, _cells_of_any_length():
        text = io.TextIOWrapper(stream, settings.encoding)
        top = islice(text, settings.skip_lines, settings.skip_lines + HEADER_WITHIN)
        lines = [line.removeprefix("\ufeff") for line in top]
        layout = _layout(path, lines, wanted, settings)
        with suppress(UnicodeError):  # a column that nobody wants may be in another encoding
            lines += islice(text, _LINES_FOR_DECIMAL_MARK)
        below = lines[layout.lines_above - settings.skip_lines :]
        cells = {cell for row in csv.reader(below, delimiter=layout.separator) for cell in row}
    from_header = "".join(lines[layout.lines_above - settings.skip_lines - settings.header :])
    return replace(
        layout,
        decimal_shown=mark_among(cells),
        ends_in_header=not (below or lines[-1].endswith("\n")),
        quotes_all_text=quotes_all_text(from_header, layout.separator),
    )


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    """Python's limit holds for the whole process, so the user's own is put back."""
    limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(limit)


def delimited_blocks(path: Path, layout: Layout, encoding: str, read: Collection[int], *, whole: bool) -> Iterator[Any]:
    """A file's rows in one or more Arrow batches of text. The columns to be `read` list each text once.

    A `whole` table keeps its other columns, and its rows of empty cells. Otherwise those columns are looked at only
    since a stray quote in one can swallow rows. An empty cell is null, unless the file `quotes_all_text`: then null is
    its NA without quotes, and an empty cell is "".
    """
    other_type = pa.string() if whole else pa.binary()
    types = {str(at): _REPEATED_TEXT if at in read else other_type for at in range(len(layout.header))}
    kept = [at for at in range(len(layout.header)) if whole or at in read]
    has_empty_cells_as_lines = whole and len(layout.header) == 1

    def on_ragged_row(row: Any) -> str:
        return "error" if row.text.strip(layout.separator + " \t") else "skip"

    with _naming_mistakes(path, encoding), _opened(path) as stream:
        reader = pyarrow.csv.open_csv(
            # Arrow skips only lines that end.
            io.BytesIO(("\n" * layout.lines_above).encode(encoding)) if layout.ends_in_header else stream,
            pyarrow.csv.ReadOptions(
                skip_rows=layout.lines_above, column_names=list(types), encoding=encoding, block_size=_BLOCK_BYTES
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=True,
                ignore_empty_lines=not has_empty_cells_as_lines,
                invalid_row_handler=on_ragged_row,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                null_values=["NA" if layout.quotes_all_text else ""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=not layout.quotes_all_text,
            ),
        )
        for block in chain([next(reader, pa.RecordBatch.from_pylist([], reader.schema))], reader):
            refuse_swallowed_rows(path, block, layout.header, layout.separator)
            mended = pa.record_batch([without_spaced_quotes(column) for column in block.columns], names=layout.header)
            yield (mended if whole else _without_empty_rows(mended, layout)).select(kept)


def joined(batches: Iterator[Any]) -> Any:
    """One table of all the batches, whose columns list each text once."""
    blocks = []
    for batch in batches:
        blocks.append([column.cast(_smallest_type([column])) for column in batch.columns])
    return pa.table([_joined_column(column) for column in zip(*blocks, strict=True)], names=batch.schema.names)


@contextmanager
def _naming_mistakes(path: Path, encoding: str) -> Iterator[None]:
    try:
        yield
    except (UnicodeError, csv.Error, pa.ArrowInvalid) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise LpgameError(
                f'{path} is not {encoding} text. Set encoding: Excel on Windows saves CSV as "cp1252", '
                'and Unicode text as "utf-16".'
            ) from None
        cause = str(error).splitlines()[0]
        raise LpgameError(
            f'Cannot read the table {path}. Its rows differ in length, or a quote (") is never closed, or a space '
            f"stands before the quote of a cell that holds the separator, or a row is longer than "
            f"{_BLOCK_BYTES / 2**20:g} MB: {cause}"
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


def _layout(path: Path, lines: list[str], wanted: Wanted, settings: FileSettings) -> Layout:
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


def _smallest_type(blocks: Sequence[Any]) -> Any:
    """Most columns have few different cells, and then a row needs one or two bytes to point to its own.

    Each block has its own list of texts. Taking rows merges the lists, so the type must have room for all of them.
    """
    most = sum(len(block.dictionary) for block in blocks)
    return pa.dictionary(pa.from_numpy_dtype(np.min_scalar_type(most)), pa.string())


def _joined_column(blocks: Sequence[Any]) -> Any:
    kind = _smallest_type(blocks)
    return pa.chunked_array([block.cast(kind) for block in blocks], kind)


def _without_empty_rows(block: Any, layout: Layout) -> Any:
    """A row of separators alone is no row."""
    is_empty = pa.scalar(True)
    for column in block.columns:
        is_empty = pc.and_(
            is_empty, pc.equal(column, "").fill_null(False) if layout.quotes_all_text else column.is_null()
        )
        if not is_empty.true_count:
            return block
    return block.filter(pc.invert(is_empty))
