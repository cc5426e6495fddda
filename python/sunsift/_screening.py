"""Bad frames among full-disk images."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from astropy.table import Table
from numpy.typing import NDArray

from . import _native, _tables
from ._progress import reporting
from ._values import FilePath, Values


@dataclass(frozen=True, eq=False)
class Screening:
    """A screening folder as it was when it was read."""

    folder: Path
    frames: Table = field(repr=False)
    """As in frames.csv."""
    keep: list[Path] = field(repr=False)
    """The good images, as in keep.txt."""


@dataclass(frozen=True, eq=False)
class Judgement:
    """What `judge` makes of an image."""

    verdict: Literal["normal", "anomalous"]
    reason: str
    """Empty for a normal image."""
    score: float
    """From 0 to 1. Above 0.5 is anomalous."""
    quality: float
    """From 0 to 1, and higher is better."""
    cells: NDArray[np.float32] | None = field(repr=False)
    """The score of each part of the disk, and NaN off it. None where no disk was found."""
    extent: tuple[float, float, float, float] | None = field(repr=False)
    """Where the cells lie on the image: `imshow(cells, extent=extent)`."""


def screen(
    images: FilePath | Iterable[FilePath],
    out: FilePath,
    *,
    method: str | None = None,
    model: FilePath | None = None,
    labels: FilePath | None = None,
    one_means: Literal["normal", "anomalous"] | None = None,
    threshold: float | None = None,
    seed: int | None = None,
    progress: bool = True,
) -> Screening:
    """Finds the bad frames among full-disk images, exactly as `sunsift screen` does.

    Parameters
    ----------
    images
        Files or folders of JPEG, PNG, TIFF or FITS images.
    out
        The screening folder: new, empty, or an earlier one to carry on with.
    method
        By default "auto", which needs no labels, or the model that the folder has.
    model
        A saved model.json to judge with.
    labels, one_means
        A CSV or .xlsx table of file and label to learn from, and what 1 stands for in it.
    threshold
        Frames that score higher are anomalous.
    seed
        Decides how labelled frames are split.
    progress
        Show progress on standard error if the work is slow.
    """
    given = dict(locals())
    paths = [images] if isinstance(images, str | os.PathLike) else list(images)
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise ValueError("images: give files or folders. For an array there is sunsift.judge.")
    with reporting(progress) as report:
        (rows, keep), cautions = _native.screen(paths, out, given, report)
    for caution in cautions:
        warnings.warn(caution, stacklevel=2)
    return Screening(Path(out).absolute(), _tables.table(rows), keep)


def open_screening(folder: FilePath) -> Screening:
    """Reads a screening folder, with the labels that it has now. It touches no image."""
    with reporting() as report:
        rows, keep = _native.open_screening(folder, report)
    return Screening(Path(folder).absolute(), _tables.table(rows), keep)


def judge(image: Any) -> Judgement:
    """Judges one full-disk image, as (y, x), (y, x, colour) or a sunpy Map, by the default method."""
    values = Values("image", image)
    with reporting() as report:
        found = _native.judge(values, values.array.dtype == np.uint8, report)
    if found["cells"] is not None:
        found["cells"] = np.array(found["cells"], np.float32)
    return Judgement(**found)
