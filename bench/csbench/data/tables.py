"""CSV and TSV files, checked to be a table of signals."""

import csv
import re
from pathlib import Path

import numpy as np

from csbench.arrays import Array
from csbench.data.limits import require_memory
from csbench.errors import InputError, unknown

NOT_SAMPLES = {"id", "index", "label", "class", "target", "subject", "group", "patient", "time", "timestamp"}

type Row = tuple[int, list[str]]


def read_table(path: Path, groups: str | None = None) -> tuple[Array, Array | None]:
    """The numbers of a table, and its column `groups`."""
    require_memory(path.stat().st_size // 12, str(path))
    rows = _rows(path)
    header = rows.pop(0)[1] if _is_header(rows[0][1], groups) else None
    if not rows:
        raise InputError(f"{path} holds no numbers.")
    labels = None
    if groups:
        if header is None or groups not in header:
            raise unknown(f"column for groups in {path}:", groups, (header or [])[:20])
        column = header.index(groups)
        del header[column]
        labels = np.array([fields.pop(column).strip() for _, fields in rows])
    if header and not header[0]:
        raise InputError(f"{path}: the first column has no name, so it looks like an index column. Save it without.")
    for name in header or ():
        if name.strip().lower() in NOT_SAMPLES:
            raise InputError(
                f"{path}: the column {name!r} looks like an index or a label, not a sample. "
                "Remove or rename it, or name it with --groups."
            )
    values = _numbers(path, rows)
    _refuse_axes(path, values, has_header=header is not None)
    return values, labels


def _rows(path: Path) -> list[Row]:
    """The lines that hold anything, with their numbers, split into equally many fields."""
    # Only a header or a group's name is text, so a byte that is not UTF-8 changes no value.
    text = path.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text (it may be UTF-16). Save it as CSV UTF-8.")
    last = re.sub(r'"[^"]*"', "", text.rstrip(" \t\r\n,;\x1a").rpartition("\n")[2]).strip()
    delimiter = next((mark for mark in "\t;|," if mark in last), " ")
    reader = csv.reader(text.rstrip("\x1a").splitlines(), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, fields) for fields in reader if any(map(str.strip, fields))]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Check its quotes.") from error
    if rows and re.fullmatch(r"sep=.?", "".join(rows[0][1])):  # Excel's own hint
        del rows[0]
    if not rows:
        raise InputError(f"{path} is empty.")
    for _, fields in rows:
        while not fields[-1].strip():
            fields.pop()
    width = int(np.bincount([len(fields) for _, fields in rows]).argmax())
    for index, (line, fields) in enumerate(rows):
        if len(fields) != width:
            titled = index == 0 and not _is_number(fields[0])
            raise InputError(
                f"{path}, line {line} has {len(fields)} values where most rows have {width}. "
                + (
                    "It looks like a title above the table, or a header without the index column: remove it."
                    if titled
                    else "The rows are ragged or a value is missing: all signals must have one length."
                )
            )
    return rows


def _is_number(text: str) -> bool:
    try:
        float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return False
    return True


def _is_header(fields: list[str], groups: str | None) -> bool:
    fields[:] = map(str.strip, fields)
    # A row such as "1+2j" or "3 mV" is bad data, and must not be dropped as a header.
    return groups in fields or not any(_is_number(each) or re.match(r"[-+(]?\d+[.,]\d", each) for each in fields)


def _numbers(path: Path, rows: list[Row]) -> Array:
    lines = ["\0".join(fields) for _, fields in rows]
    _refuse_thousands(path, "\0".join(lines))
    values = np.empty((len(rows), len(rows[0][1])))
    for index, ((line, fields), text) in enumerate(zip(rows, lines, strict=True)):
        try:
            values[index] = text.replace(",", ".").replace("\N{MINUS SIGN}", "-").split("\0")
            bad = np.flatnonzero(~np.isfinite(values[index])).tolist()
        except ValueError:
            bad = [column for column, each in enumerate(fields) if not _is_number(each)]
        if bad:
            cell = fields[bad[0]].strip()
            if re.fullmatch(r"\(?[-+.\de ]+[ij]\)?", cell):
                advice = "is complex. Put the real and imaginary parts side by side, or take the magnitude"
            elif cell.lower() in ("", "na", "n/a", "#n/a", "null") or _is_number(cell):
                advice = "is missing, NaN or infinite. Fill it or remove the row"
            else:
                advice = "is not a number. Remove title rows and text columns, or name the column with --groups"
            raise InputError(f"{path}, line {line}, column {bad[0] + 1}: {cell!r} {advice}.")
    return values


def _refuse_thousands(path: Path, text: str) -> None:
    """A point and a comma are both read as the decimal mark, so neither may be grouping thousands."""
    start = text[:1_000_000].rpartition("\0")[0]
    for mark, other in (",.", ".,"):
        marked = re.findall(rf"[^\0]*\d\{mark}\d[^\0]*", start)
        grouped = all(re.fullmatch(rf" *-?[1-9]\d{{0,2}}(\{mark}\d{{3}})+ *", each) for each in marked)
        if marked and (other in text or (grouped and re.search(r"\0 *-?\d{2,3} *\0", start))):
            raise InputError(
                f"{path}: in {marked[0].strip()[:30]!r} it is unclear whether {mark!r} is a decimal mark or a "
                "thousands separator. Save the numbers with one decimal mark and no thousands separators."
            )


def _refuse_axes(path: Path, values: Array, has_header: bool) -> None:
    """An index, a label or a header of numbers would pass for data, but is unlike the other lines."""
    for name, lines in (("column", values.T), ("row", values)):
        if min(lines.shape) < 2 or lines.shape[1] < 4 or (name == "row" and has_header):
            continue
        steps, long = np.diff(lines), lines.shape[1] >= 12
        rising = (steps > 0).all(1) | (steps < 0).all(1)
        even = rising & (np.ptp(steps, axis=1) <= 1e-3 * np.abs(steps[:, 0]))
        whole = (lines == lines.round()).all(1)
        odd = whole & (np.ptp(lines, axis=1) > 0) & (whole.sum() <= 2 < len(lines) / 2) & long
        for place, index in (("first", 0), ("last", -1))[: 2 if name == "column" else 1]:
            if (even[index] and even.mean() <= 0.5) or (long and rising[index] and rising.mean() <= 0.5):
                sign = "runs in order"
            elif odd[index]:
                sign = "holds only whole numbers, unlike the rest"
            else:
                continue
            what = "an index column or a label" if name == "column" else "a header of numbers"
            start = ", ".join(f"{value:g}" for value in lines[index, :3])
            raise InputError(
                f"{path}: the {place} {name} {sign} ({start}, ...), so it looks like {what}. "
                "Remove it or, if it is data, save the table as .npy."
            )
