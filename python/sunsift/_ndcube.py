"""What an NDCube's coordinates say of its axes, places, times and wavelengths."""

from typing import Any

import astropy.units as u
import numpy as np
from astropy.io import fits
from astropy.time import Time
from numpy.typing import NDArray

from ._values import Stack, Values

_SKY = ("custom:pos.helioprojective.lon", "custom:pos.helioprojective.lat")
_SPECTRAL = ("em.wl", "em.freq", "em.energy", "em.wavenumber")
_OBSERVER = ("TELESCOP", "INSTRUME", "DATE-OBS", "DATE_OBS", "DSUN_OBS", "RSUN_OBS", "HGLT_OBS")
# Up to this many columns, in all frames together, each is placed by itself.
_MOST_COLUMNS = 200_000
# A slit stares if it moves less than this many of its own pixels between exposures.
_STARE_PX = 0.25


def describe(cubes: list[Any], axes: str | None) -> tuple[Values, dict[str, object]]:
    """The values of one cube or a sequence, with the keywords that describe them."""
    first = cubes[0]
    is_stack = len(cubes) > 1
    names = _given_axes(axes, first.data.shape, is_stack) if axes else _axes(first, is_stack)
    exposures = [_exposure(cube) for cube in cubes]
    seconds = np.concatenate([[np.nan] if it is None else it.ravel() for it in exposures])
    # As the readers do, it leaves counts alone unless their exposures differ.
    if not seconds.max() > 1.02 * seconds.min():
        exposures = [None] * len(cubes)
    parts = [
        Values("data", cube.data, cube.mask, exposure)
        for cube, exposure in zip(cubes, exposures, strict=True)
    ]
    unit = first.unit if exposures[0] is None else first.unit / u.s
    found: dict[str, object] = {
        "cards": _observer(first).tostring(),
        "unit": unit and unit.to_string(),
        "angstrom": _angstrom(first),
    }
    if names:
        found["axes"] = ",".join(["t"] * is_stack + names)
        found |= _times(cubes, names)
        if {*_SKY} <= {*first.wcs.low_level_wcs.world_axis_physical_types} and "y" in names:
            found["arcsec"] = np.concatenate([_arcsec(cube, names) for cube in cubes])
    return Stack("data", parts) if is_stack else parts[0], found


def _given_axes(axes: str, shape: tuple[int, ...], is_stack: bool) -> list[str]:
    names = [name.strip().lower() for name in axes.split(",")]
    if len(names) != len(shape) + is_stack or (is_stack and names[0] != "t"):
        first = ", of which t is the first" if is_stack else ""
        raise ValueError(f"axes: name all {len(shape) + is_stack} axes{first}")
    return names[is_stack:]


def _with(cube: Any, *kinds: str) -> list[int]:
    """The array axes along which one of these coordinates changes."""
    types = cube.array_axis_physical_types
    return [axis for axis, own in enumerate(types) if {*own} & {*kinds}]


def _axes(cube: Any, is_stack: bool) -> list[str]:
    """Empty where the coordinates don't settle them."""
    world = [kind or "" for kind in cube.wcs.low_level_wcs.world_axis_physical_types]
    sky_kinds = [kind for kind in world if "pos." in kind]
    sky, timed = _with(cube, *sky_kinds), _with(cube, "time")
    names = dict.fromkeys(_with(cube, "phys.polarization.stokes"), "stokes")
    names |= {axis: "wav" for axis in _with(cube, *_SPECTRAL) if axis not in sky}
    # Pointing may change with time, and a slit's time with its place.
    names |= {axis: "t" for axis in timed if axis not in names and (axis not in sky or sky[2:])}
    sky = [axis for axis in sky if axis not in names]
    if len(sky) == 2:
        is_x_last = not sky_kinds[0].endswith((".lat", ".dec"))
        slit_steps = [axis for axis in sky if axis in timed]
        x = slit_steps[0] if len(slit_steps) == 1 else sky[is_x_last]
        names |= {axis: "x" if axis == x else "y" for axis in sky}
    elif len(sky) == 1:
        names[sky[0]] = "y"
    order = [names.get(axis, "channel") for axis in range(cube.data.ndim)]
    if "y" not in order or len({*order}) < len(order):
        return []
    may_stare = not is_stack and "t" not in order and "x" in order and order.index("x") in timed
    if may_stare and {*_SKY} <= {*world} and _stares(cube, order):
        order[order.index("x")] = "t"
    return order


def _stares(cube: Any, names: list[str]) -> bool:
    places = _arcsec(cube, names)[0]
    width, height = (cube.data.shape[names.index(name)] for name in "xy")
    swept = np.ptp(places[:, 1], axis=0)
    along = places[0, 2] - places[0, 0]
    return bool(np.hypot(*swept) * (height - 1) < _STARE_PX * np.hypot(*along) * (width - 1))


def _arcsec(cube: Any, names: list[str]) -> NDArray[np.float64]:
    """As (frame, column, row, coordinate), for the first, middle and last row."""
    wcs, length = cube.wcs.low_level_wcs, dict(zip(names, cube.data.shape, strict=True))
    frames, width = length.get("t", 1), length.get("x", 1)
    columns = width if frames * width <= _MOST_COLUMNS else min(width, 3)
    t, x, y = np.meshgrid(
        np.arange(frames, dtype=float),
        np.linspace(0, width - 1, columns),
        np.linspace(0, length["y"] - 1, 3),
        indexing="ij",
    )
    pixel = [{"t": t, "x": x, "y": y}.get(name, 0 * t).ravel() for name in reversed(names)]
    world = wcs.pixel_to_world_values(*pixel)
    places = [list(wcs.world_axis_physical_types).index(kind) for kind in _SKY]
    angles = [u.Quantity(world[at], wcs.world_axis_units[at]).to_value(u.deg) for at in places]
    degrees = np.stack(angles, axis=-1).reshape(*t.shape, 2)
    return np.asarray(((degrees + 180) % 360 - 180) * 3600, dtype=np.float64)


def _along(cube: Any, kinds: tuple[str, ...]) -> Any:
    """The first of these coordinates that it has, from its WCS or from beside that."""
    for coordinates, wcs in ((cube.wcs, cube.wcs), (cube.extra_coords, cube.extra_coords.wcs)):
        for kind in kinds:
            if wcs is not None and kind in wcs.low_level_wcs.world_axis_physical_types:
                return cube.axis_world_coords(kind, wcs=coordinates)[0]
    return None


def _angstrom(cube: Any) -> list[float] | None:
    spectral = _along(cube, _SPECTRAL)
    if spectral is None or spectral.ndim != 1:
        return None
    return list(u.Quantity(spectral).to_value(u.AA, u.spectral()))


def _times(cubes: list[Any], names: list[str]) -> dict[str, object]:
    """As (frame, column), with one column unless a slit scans."""
    each = [_time(cube, names) for cube in cubes]
    if any(times is None for times in each):
        return {}
    if not isinstance(each[0], Time):
        return {"seconds": np.concatenate([times.to_value(u.s) for times in each]).astype(float)}
    seconds = np.concatenate([np.ma.filled(times.utc.unix, np.nan) for times in each])
    return {"seconds": seconds - np.nanmin(seconds), "start_seconds": float(np.nanmin(seconds))}


def _time(cube: Any, names: list[str]) -> Any:
    times, own = _along(cube, ("time",)), [names[axis] for axis in _with(cube, "time")]
    if times is None:
        of_all = [it for it in cube.global_coords.values() if isinstance(it, Time) and it.isscalar]
        stated = getattr(getattr(cube.wcs, "wcs", None), "dateobs", "")
        times, own = of_all[0] if of_all else Time(stated) if stated else None, []
    if times is None or times.ndim != len(own):
        return None
    times = times[tuple(slice(None) if name in "tx" else 0 for name in own)] if own else times
    own = [name for name in own if name in "tx"]
    times = times.T if own == ["x", "t"] else times
    return times.reshape((len(times), -1) if "t" in own else (1, -1))


def _exposure(cube: Any) -> NDArray[np.float64] | None:
    """The seconds that a spectrograph's counts are still to be divided by."""
    try:
        seconds = np.asarray(cube.exposure_time.to_value(u.s))
    except (AttributeError, KeyError, ValueError):
        return None
    timed = _with(cube, "time")
    if cube.unit is None or u.s in cube.unit.decompose().bases or seconds.ndim != len(timed):
        return None
    return seconds.reshape([n if axis in timed else 1 for axis, n in enumerate(cube.data.shape)])


def _observer(cube: Any) -> Any:
    meta = {str(key).upper(): value for key, value in (cube.meta or {}).items()}
    cards = [(key, meta.get(key)) for key in _OBSERVER]
    return fits.Header([(key, it) for key, it in cards if _suits_fits(it)])


def _suits_fits(value: object) -> bool:
    if isinstance(value, str):
        return value.isascii() and value.isprintable()
    return isinstance(value, int | float) and bool(np.isfinite(value))
