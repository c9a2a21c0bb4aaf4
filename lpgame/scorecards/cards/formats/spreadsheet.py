"""CSV in which no cell is a formula to a spreadsheet. An apostrophe before such a cell keeps it text."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lpgame.tables.columns.cells import Texts, as_texts, python_values
from lpgame.tables.files.quotes import text_bytes

# Apostrophes that are there already count too, so that the added one can always be told from them.
_FORMULA = r"^'*([\s\v\x1c-\x1f\x85\pZ]*[=+\-@]|[\t\r\n])"
_IN_ANY_FORMULA = b"=+-@\t\r\n"
_SIGNED_NUMBER = r"^[-+]([\d.,]+([eE][-+]?\d+)?%?|inf)$"
_NEED_QUOTES = b',"\r\n'


def csv_text(rows: Iterable[Iterable[str]]) -> str:
    """Rows of texts, all of one length."""
    return bytes(csv_lines([pa.array(column, pa.string()) for column in zip(*rows, strict=True)])).decode()


def csv_lines(columns: Sequence[Any]) -> Any:
    """Arrow arrays of any type, as a buffer of lines. Arrow's own writer would put every text in quotes."""
    *first, last = map(_cells, columns)
    lines = pc.binary_join_element_wise(*first, pc.binary_join_element_wise(last, "\r\n", ""), ",")
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines), min_count=0).as_py()]


def unguarded(cell: str) -> str:
    """The cell as it was before it was written."""
    return cell[1:] if cell.startswith("'") and _needs_guard(pa.array([cell[1:]]))[0].as_py() else cell


def _cells(column: Any) -> Texts:
    """A column as it stands in the file."""
    if pa.types.is_dictionary(column.type):
        return _cells(column.dictionary).take(column.indices).fill_null("")
    texts = _texts(column).fill_null("")
    # Most columns have nothing to guard or quote, and a search of their bytes shows that soonest.
    content = text_bytes(texts)
    if any(byte in content for byte in _IN_ANY_FORMULA):
        texts = pc.if_else(_needs_guard(texts), pc.binary_join_element_wise("'", texts, ""), texts)
    if any(byte in content for byte in _NEED_QUOTES):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        texts = pc.if_else(pc.match_substring_regex(texts, f"[{_NEED_QUOTES.decode()}]"), quoted, texts)
    return texts


def _texts(column: Any) -> Texts:
    kind = column.type
    if pa.types.is_floating(kind):
        column = pc.if_else(pc.is_nan(column), None, column)
        texts = column.cast(pa.string())
        # Arrow gives an exponent to numbers of ten digits, such as ids that pandas has made floats.
        has_exponent = pc.match_substring(texts, "e").fill_null(False)
        spelt_out = as_texts(texts.filter(has_exponent).cast(pa.float64()).to_pylist())
        return pc.replace_with_mask(texts, has_exponent, spelt_out)
    if pa.types.is_integer(kind) or kind in (pa.string(), pa.large_string(), pa.string_view()):
        return column.cast(pa.string())
    if pa.types.is_nested(kind) or pa.types.is_null(kind) or isinstance(kind, pa.BaseExtensionType):
        return as_texts(python_values(column))
    distinct = column.dictionary_encode()
    return as_texts(python_values(distinct.dictionary)).take(distinct.indices)


def _needs_guard(texts: Texts) -> Any:
    return pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _SIGNED_NUMBER))
