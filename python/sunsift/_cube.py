"""Observations as Sunsift reads them."""

import operator
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import astropy.units as u
import numpy as np
from astropy.time import Time
from numpy.typing import DTypeLike, NDArray

from . import _native, _ndcube
from ._progress import reporting
from ._tables import unit_of
from ._values import FilePath, Stack, Values

Span: TypeAlias = tuple[float, float] | u.Quantity

_CORRECTIONS = ("axes", "variable", "observation", "wavelengths", "dispersion", "pixel_size")


class Cube:
    """An observation, from `read`. Slicing it reads only that part; missing values are NaN."""

    def __init__(self, native: _native.Cube) -> None:
        self._native = native
        names = ("t", "stokes" if native.has_stokes() else "channel", "wav", "y", "x")
        lengths = zip(names, native.lengths(), strict=True)
        self._lengths = {name: n for name, n in lengths if n > 1 or name in ("y", "x")}
        self._names = names

    @property
    def axes(self) -> str:
        """Those that it has of t, stokes or channel, wav, y and x, always in that order."""
        return ",".join(self._lengths)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._lengths.values())

    @property
    def data(self) -> NDArray[np.float32]:
        """All values. They are read anew each time."""
        return self[()]

    @property
    def unit(self) -> u.UnitBase | None:
        return unit_of(self._native.unit())

    @property
    def wavelengths(self) -> u.Quantity | None:
        angstrom = self._native.angstrom()
        return None if angstrom is None else angstrom * u.AA

    @property
    def channels(self) -> list[str]:
        """The names of the channels or Stokes parameters."""
        return self._native.channels()

    @property
    def times(self) -> Time | None:
        """When each frame began."""
        utc = self._native.utc()
        return None if utc is None else Time(utc)

    @property
    def notes(self) -> list[str]:
        """What the reader corrected, set aside or had to assume."""
        return self._native.notes()

    def coordinates(self, t: int = 0) -> u.Quantity | None:
        """Where the pixels of a frame are, as (2, y, x): in arcsec, or longitude and latitude."""
        found = self._native.places(range(self._lengths.get("t", 1))[t])
        if found is None:
            return None
        return np.moveaxis(found[1].reshape(*self.shape[-2:], 2), -1, 0) * u.Unit(found[0])

    def __getitem__(self, index: Any) -> NDArray[np.float32]:
        parts = list(index) if isinstance(index, tuple) else [index]
        rest = [slice(None)] * (len(self.shape) - sum(part is not ... for part in parts))
        at = next((at for at, part in enumerate(parts) if part is ...), len(parts))
        parts[at : at + 1] = rest
        if len(parts) != len(self.shape):
            raise IndexError(f"the cube has the axes {self.axes}")
        box, within = dict.fromkeys(self._names, (0, 1)), []
        for (name, length), part in zip(self._lengths.items(), parts, strict=True):
            if not isinstance(part, slice) and not -length <= operator.index(part) < length:
                raise IndexError(f"the axis {name} has a length of {length}, and no index {part}")
            taken = range(length)[part]
            ends = [taken] if isinstance(taken, int) else [*taken[:1], *taken[-1:]]
            box[name] = (min(ends), max(ends) + 1) if ends else (0, 0)
            within.append(0 if isinstance(taken, int) else slice(None, None, taken.step))
        shape = [box[name][1] - box[name][0] for name in self._lengths]
        if 0 in shape:
            return np.empty(shape, np.float32)[tuple(within)]
        with reporting() as report:
            return self._native.read(list(box.values()), report).reshape(shape)[tuple(within)]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.data, dtype)

    def __repr__(self) -> str:
        axes = " × ".join(f"{name} {length}" for name, length in self._lengths.items())
        return f"<sunsift.Cube: {axes}>"


def read(
    data: Any,
    *,
    axes: str | Sequence[str] | None = None,
    wavelengths: Sequence[float] | NDArray[Any] | u.Quantity | FilePath | None = None,
    variable: str | int | None = None,
    observation: int | None = None,
    range: Span | Sequence[Span] | None = None,
    pixel_size: float | Span | None = None,
    dispersion: float | u.Quantity | None = None,
    cadence: float | u.Quantity | None = None,
    fill: float | None = None,
) -> Cube:
    """Opens an observation as Sunsift reads, corrects and aligns it. No array is copied.

    Parameters
    ----------
    data
        A file, a folder or a list of files; an array, which may be masked or mapped; an NDCube, or
        a sequence or collection of them; or a sunpy Map or MapSequence.
    axes
        The stored axes, slowest first, from t, stokes, channel, wav, y and x, such as "y,wav,x".
    wavelengths
        Their values, or the name of an array or a file that holds them. Plain numbers are Å.
    variable
        Which array, spectral window or channel, by name or number.
    observation
        Which one, counted from 1, where a folder holds several.
    range
        Of a file's spectral windows, those that (from, to) touches are read.
    pixel_size, dispersion, cadence
        Arcseconds and Å per pixel, and seconds per frame, where the data lack them or are wrong.
    fill
        A value that means "missing".
    """
    return Cube(open_cube(locals()))


def open_cube(arguments: dict[str, Any]) -> _native.Cube:
    """From the arguments of `read`, among others."""
    data, given = arguments["data"], in_plain_units(arguments)
    if isinstance(data, Cube):
        for name in (*_CORRECTIONS, "cadence", "fill"):
            if arguments[name] is not None:
                raise ValueError(f"{name}: give it to sunsift.read, as the cube is read already")
        return data._native
    if isinstance(data, Mapping):
        data = _member(data, given.pop("variable"))
    parts = _parts(list(data) if isinstance(data, Iterator) else data)
    with reporting(arguments.get("progress", True)) as report:
        if all(isinstance(part, str | os.PathLike) for part in parts):
            cube = _native.Cube.of_files(parts, given, report)
        elif all(hasattr(part, "reference_coordinate") for part in parts):
            images = [(Values("data", it), it.fits_header.tostring()) for it in parts]
            cube = _native.Cube.of_images(images, given, report)
        else:
            values, found = _values(data, parts, given["axes"])
            stated = {name: value for name, value in given.items() if value is not None}
            cube = _native.Cube.of_array(values, found | stated, report)
    for doubt in cube.doubts():
        warnings.warn(doubt, stacklevel=3)
    return cube


def in_plain_units(arguments: dict[str, Any]) -> dict[str, Any]:
    """With Å, arcseconds and seconds for quantities."""
    given = dict(arguments)
    for name, unit in (("dispersion", u.AA), ("rest", u.AA), ("cadence", u.s)):
        if given.get(name) is not None:
            given[name] = _plain(name, given[name], unit)
    if isinstance(given["axes"], list | tuple):
        given["axes"] = ",".join(given["axes"])
    if given["pixel_size"] is not None:
        sizes = np.ravel(_plain("pixel_size", given["pixel_size"], u.arcsec))
        given["pixel_size"] = ",".join(map(str, sizes))
    if given["range"] is not None:
        given["range"] = np.atleast_2d(_plain("range", given["range"], u.AA)).tolist()
    if not isinstance(given["wavelengths"], str | os.PathLike | None):
        angstrom = _plain("wavelengths", given.pop("wavelengths"), u.AA, u.spectral())
        given["angstrom"] = np.ravel(angstrom).tolist()
    return given


def _plain(name: str, value: Any, unit: Any, equivalencies: Any = ()) -> Any:
    if isinstance(value, list | tuple) and any(isinstance(it, list | tuple) for it in value):
        return [_plain(name, it, unit, equivalencies) for it in value]
    try:
        quantity = u.Quantity(value, dtype=float)
        if quantity.unit == u.one:
            return quantity.value
        per_pixel = quantity * u.pix if u.pix in quantity.unit.bases else quantity
        return per_pixel.to_value(unit, equivalencies)
    except (TypeError, ValueError) as cause:
        raise ValueError(f"{name}: give numbers in {unit}, or a quantity ({cause})") from None


def _member(collection: Mapping[Any, Any], variable: str | int | None) -> Any:
    members = {str(name): name for name in collection}
    numbered = dict(enumerate(collection))
    if variable is None and len(members) == 1:
        variable = 0
    names: Mapping[Any, Any] = numbered if isinstance(variable, int | np.integer) else members
    if variable not in names:
        raise ValueError(f"variable: give one of {', '.join(map(repr, members))}")
    return collection[names[variable]]


def _parts(data: Any) -> list[Any]:
    """The maps, cubes, arrays or paths of a sequence, or else the one that it is."""
    if hasattr(data, "array_axis_physical_types") and isinstance(data.data, list):
        data = data.data
    parts = getattr(data, "maps", data)
    if isinstance(parts, list | tuple) and not parts:
        raise ValueError("data: the sequence is empty")
    return list(parts) if isinstance(parts, list | tuple) else [data]


def _values(data: Any, parts: list[Any], axes: str | None) -> tuple[Values, dict[str, object]]:
    if all(hasattr(part, "array_axis_physical_types") for part in parts):
        return _ndcube.describe(parts, axes)
    unit = getattr(parts[0], "unit", None)
    found: dict[str, object] = {"unit": str(unit) if unit else None}
    if parts[0] is not data and all(np.ndim(part) for part in parts):
        return Stack("data", [Values("data", part) for part in parts]), found
    return Values("data", data), found
