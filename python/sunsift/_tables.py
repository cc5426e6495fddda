"""The library's tables, which are text, as astropy's."""

import re
from collections.abc import Sequence
from typing import Any

import astropy.units as u
import numpy as np
from astropy.table import Column, MaskedColumn, Table
from astropy.time import Time

_TEXT = {"mark", "note", "conflict", "flags", "standing", "views"}
_TEXT |= {"file", "site", "verdict", "reason", "label", "kind", "duplicate_of"}
_WHOLE = {"rank", "event", "family", "x", "y", "t", "t_first", "t_last"}
_WHOLE |= {"pixels", "area_px", "frames", "agreeing", "members"}
_FLAGS = {"spike", "present"}
_TIMES = {"utc", "time"}
_UNITS = {"_km_s": u.km / u.s, "_s": u.s, "_mm2": u.Mm**2, "_arcsec": u.arcsec, "_deg": u.deg}
# It keeps a spreadsheet from taking a note for a formula.
_APOSTROPHE = re.compile(r"^'(?=[=+\-@\t\r])")


def unit_of(text: str | None) -> Any:
    return u.Unit(text, parse_strict="silent") if text else None


def table(rows: list[list[str]], unit: Any = None) -> Table:
    """`rows` start with the header. `unit` is that of the data."""
    names, *cells = rows
    columns = zip(*cells, strict=True) if cells else [()] * len(names)
    return Table({name: _column(name, it, unit) for name, it in zip(names, columns, strict=True)})


def families(rows: list[list[str]], unit: Any) -> Table:
    """With each profile in one cell, and the names of its features in `meta`."""
    features = [name.removeprefix("mean ") for name in rows[0] if name.startswith("mean ")]
    found = table([row[:2] for row in rows])
    profiles = np.array([row[2:] for row in rows[1:]], np.float32).reshape(-1, 2, len(features))
    found["mean"], found["spread"] = (Column(profiles[:, at], unit=unit) for at in (0, 1))
    found.meta["features"] = features
    return found


def _column(name: str, cells: Sequence[str], unit: Any) -> Any:
    is_empty = [not cell for cell in cells]
    if name in _TEXT:
        return Column(
            [_APOSTROPHE.sub("", it) if name == "note" else it for it in cells], dtype=str
        )
    if name in _FLAGS:
        return Column([cell in ("1", "yes") for cell in cells], dtype=bool)
    if name in _TIMES:
        moments = np.array([cell.rstrip("Z") or "2000-01-01" for cell in cells], "datetime64[ms]")
        times = Time(moments if cells else [], format="datetime64" if cells else "mjd")
        times.format = "isot"
        if any(is_empty):
            times[is_empty] = np.ma.masked
        return times
    if name in _WHOLE:
        counts = Column([int(cell or 0) for cell in cells], dtype=int)
        return MaskedColumn(counts, mask=is_empty) if any(is_empty) else counts
    by_name = next((it for ending, it in _UNITS.items() if name.endswith(ending)), None)
    values = [float(cell or "nan") for cell in cells]
    return Column(values, dtype=float, unit=unit if name == "peak" else by_name)
