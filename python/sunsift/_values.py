"""Arrays of any order and type, handed to the library a part at a time."""

import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

FilePath: TypeAlias = str | os.PathLike[str]


class Values:
    """One array. Masked values come as NaN, and all are divided by `divisor` if there is one."""

    def __init__(self, name: str, array: Any, mask: Any = None, divisor: Any = None) -> None:
        kind = type(array).__name__
        if hasattr(array, "uncertainty"):
            # astropy's NDData, which keeps its mask beside its array.
            array, mask = array.data, array.mask
        # Those of h5py, dask and the like can be sliced, and may be larger than memory.
        if not hasattr(array, "dtype") or hasattr(array, "iloc"):
            array = np.asanyarray(array)
        if np.dtype(array.dtype).kind not in "biuf" or not array.shape:
            found = f"{kind} of {array.dtype}" if array.shape else kind
            raise TypeError(f"{name}: give an array of real numbers, not {found}")
        self.array, self.shape = array, tuple(array.shape)
        self.is_fortran_order = isinstance(array, np.ndarray) and array.flags.fnc
        self._mask, self._divisor = mask, divisor

    def read(self, ends: list[tuple[int, int]]) -> NDArray[np.float32]:
        """A box, flat and in the array's own order."""
        return self._box(ends).ravel("F" if self.is_fortran_order else "C")

    def _box(self, ends: list[tuple[int, int]]) -> NDArray[np.float32]:
        box = tuple(slice(*pair) for pair in ends)
        part = np.asanyarray(self.array[box])
        with np.errstate(all="ignore"):
            # A file's array may not be aligned.
            values = np.require(np.asarray(part), np.float32, "A")
            if self._divisor is not None:
                values = values / self._spread(self._divisor, box).astype(np.float32)
        if getattr(part, "mask", np.ma.nomask) is not np.ma.nomask:
            values = np.where(np.ma.getmaskarray(part), np.float32("nan"), values)
        if self._mask is not None:
            values = np.where(self._spread(self._mask, box), np.float32("nan"), values)
        return values

    def _spread(self, array: Any, box: tuple[slice, ...]) -> NDArray[Any]:
        whole = array if np.shape(array) == self.shape else np.broadcast_to(array, self.shape)
        return np.asarray(whole[box])


class Stack(Values):
    """Arrays of one shape, along a new first axis."""

    def __init__(self, name: str, parts: list[Values]) -> None:
        if any(part.shape != parts[0].shape for part in parts):
            raise ValueError(f"{name}: the arrays of a sequence must have one shape")
        self._parts, self.shape, self.is_fortran_order = parts, (len(parts), *parts[0].shape), False

    def _box(self, ends: list[tuple[int, int]]) -> NDArray[np.float32]:
        return np.stack([part._box(ends[1:]) for part in self._parts[slice(*ends[0])]])
