"""Scans for rare events, and their results."""

import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import astropy.units as u
import numpy as np
from astropy.io import fits
from astropy.table import Table
from numpy.typing import NDArray

from . import _native, _tables
from ._cube import Cube, Span, in_plain_units, open_cube
from ._flow import Method, Preset
from ._progress import reporting
from ._values import FilePath, Values

_NOTEBOOK_DPI = 130


class Run:
    """A finished scan, from `scan` or `open`. A notebook shows it as its overview."""

    def __init__(self, native: _native.Run) -> None:
        self._native = native

    @cached_property
    def logp(self) -> NDArray[np.float32]:
        """The map, as (y, x) or (t, y, x). Lower is rarer, and NaN was not scored."""
        with reporting() as report:
            frames = self._native.logp(report).reshape(-1, *self.cube.shape[-2:])
        return frames[0] if len(frames) == 1 else frames

    @cached_property
    def header(self) -> fits.Header:
        """The map's, with its WCS: `sunpy.map.Map(run.logp, run.header)`."""
        return fits.Header.fromstring(self._native.header())

    @cached_property
    def events(self) -> Table:
        """As in events.csv, most surprising first. What can't be measured is NaN."""
        return _tables.table(self._rows("events.csv"), self.cube.unit)

    @cached_property
    def rare(self) -> Table:
        """As in rare.csv: every pixel of the events."""
        return _tables.table(self._rows("rare.csv"))

    @cached_property
    def families(self) -> Table:
        """Each family's size, and the `mean` and `spread` of its samples."""
        return _tables.families(self._rows("families.csv"), self.cube.unit)

    @property
    def cube(self) -> Cube:
        """What was scanned."""
        return Cube(self._native.cube())

    @property
    def notes(self) -> list[str]:
        """What was corrected, set aside or assumed."""
        return self.cube.notes + self._native.notes()

    @property
    def folder(self) -> Path | None:
        """None until it is saved."""
        return self._native.folder()

    def save(self, folder: FilePath, *, overwrite: bool = False) -> None:
        """Writes the run folder. Without `overwrite` it replaces only a run of the same data."""
        with reporting() as report:
            self._native = self._native.saved(folder, {"overwrite": overwrite}, report)
        # It takes in the marks that the folder had.
        vars(self).pop("events", None)

    def figure(
        self,
        path: FilePath,
        *,
        kind: str = "overview",
        width: Literal[88, 120, 180] | None = None,
        dpi: int | None = None,
        overwrite: bool = False,
    ) -> None:
        """Writes a .pdf, .svg or .png as `sunsift figure` does. `width` is in mm.

        Without `overwrite` it replaces only a figure by Sunsift.
        """
        given = {"kind": kind, "width": width, "dpi": dpi, "overwrite": overwrite}
        with reporting() as report:
            self._native.figure(path, given, report)

    def show(self) -> "subprocess.Popen[bytes]":
        """Opens the window, as a process of its own. `open` reads the marks that are made there."""
        with reporting() as report:
            folder = self._native.folder_to_show(report)
        # Its own session keeps Ctrl-C from it, and its folder a script called sunsift.py.
        command = [sys.executable, "-m", "sunsift", os.fspath(folder)]
        return subprocess.Popen(command, cwd=folder.anchor, start_new_session=True)

    def _rows(self, name: str) -> list[list[str]]:
        with reporting() as report:
            return self._native.table(name, report)

    def _repr_png_(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.figure(Path(folder, "overview.png"), dpi=_NOTEBOOK_DPI)
            return Path(folder, "overview.png").read_bytes()

    def __repr__(self) -> str:
        return f"<sunsift.Run: {self._native.finding()}>"


def scan(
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
    stokes: str = "I",
    channels: Sequence[str | int] = (),
    features: str | None = None,
    normalise: Literal["raw", "shape"] = "raw",
    method: Method | None = None,
    preset: Preset | None = None,
    epochs: int | None = None,
    members: int | None = None,
    seed: int = 0,
    model: FilePath | None = None,
    views: Sequence[str] = (),
    x: slice | None = None,
    y: slice | None = None,
    frames: slice | None = None,
    mask: NDArray[Any] | FilePath | None = None,
    train_on: NDArray[Any] | FilePath | None = None,
    tail_percent: float | None = None,
    below: float | None = None,
    families: int | None = 4,
    show_spikes: bool = False,
    rest: float | u.Quantity | None = None,
    memory: str | None = None,
    device: Literal["auto", "cpu", "gpu"] = "auto",
    out: FilePath | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Run:
    """Finds the rare events of an observation, exactly as `sunsift scan` does.

    Parameters
    ----------
    data, axes, wavelengths, variable, observation, pixel_size, dispersion, cadence, fill
        As for `read`, whose Cube may be the data.
    range
        The wavelengths to use, as (from, to) or a list of those. Plain numbers are Å.
    stokes, channels
        The Stokes parameters to use, such as "IV", and the channels, such as [171, 193].
    features
        What one sample is: "spectrum", "patch:5", "window:11" or "power".
    normalise
        Whether brightness counts, or only shape.
    method, preset, epochs, members, seed
        As for `Flow`.
    model
        A run's model.safetensors, or an Inspectorch .pth, to score with instead of training.
    views
        The ways of searching that feed the list. ["pixel"] is the log p map alone.
    x, y, frames, mask
        Scan only these slices, and where the mask is true. The map keeps the whole grid.
    train_on
        A mask of the pixels from which to learn what is common.
    tail_percent, below
        List this percentage of the pixels, or those under this log p, and not the events beyond
        chance.
    families
        How many to sort the rare pixels into. None takes the suggested number.
    show_spikes
        List cosmic-ray spikes among the events.
    rest
        The wavelength at which velocities are zero; by default the quiet Sun's line centre.
    memory, device
        The most memory to use, such as "8GB", and what scores the pixels.
    out, overwrite
        Save as `Run.save` does, and go on from there if the scan was stopped.
    progress
        Show progress on standard error if the scan is slow.
    """
    arguments = dict(locals())
    cube, given = open_cube(arguments), in_plain_units(arguments)
    for name, axis in (("frames", 0), ("y", 3), ("x", 4)):
        given[name] = _first_and_last(name, given[name], cube.lengths()[axis])
    for name in ("channels", "views"):
        names = given[name].split(",") if isinstance(given[name], str) else np.ravel(given[name])
        given[name] = [str(it).strip() for it in names if it is not None]
    with reporting(progress) as report:
        for name in ("mask", "train_on"):
            if not isinstance(given[name], str | os.PathLike | None):
                values = Values(name, given[name])
                if len(values.shape) not in (2, 3):
                    raise ValueError(f"{name}: give an array of (y, x) or (t, y, x)")
                order = {"axes": "t,y,x" if len(values.shape) == 3 else "y,x"}
                given[name] = _native.Cube.of_array(values, order, report)
        return Run(_native.Run.scan(cube, given, report))


def open(folder: FilePath, *, data: FilePath | None = None) -> Run:
    """Opens a run folder. It needs no input; `data` says where that is, if it has moved."""
    with reporting() as report:
        native = _native.Run.open(folder, data, report)
    if note := native.input_note():
        warnings.warn(note, stacklevel=2)
    return Run(native)


def _first_and_last(name: str, part: object, length: int) -> tuple[int, int] | None:
    if part is None:
        return None
    if not isinstance(part, slice) or part.step not in (None, 1):
        raise TypeError(f"{name}: give a slice with no step, such as slice(40, 200)")
    start, stop, _ = part.indices(length)
    if start >= stop:
        raise ValueError(f"{name}: {part} holds nothing of an axis of length {length}")
    return start, stop - 1
