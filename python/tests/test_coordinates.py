"""NDCubes and sunpy maps, against their own coordinates and the command's reading."""

import astropy.units as u
import numpy as np
import pytest
import sunpy.map
from astropy.time import Time
from astropy.wcs import WCS
from irispy.io import read_files
from ndcube import NDCube

import sunsift

START = Time("2020-05-06T07:08:09")


def assert_placed(rows, sky, tolerance=0.01 * u.arcsec):
    assert len(rows) > 0
    assert u.allclose(rows["x_arcsec"].quantity, sky.Tx, atol=tolerance, rtol=0)
    assert u.allclose(rows["y_arcsec"].quantity, sky.Ty, atol=tolerance, rtol=0)


def rolled_wcs():
    wcs = WCS(naxis=3)
    wcs.wcs.ctype, wcs.wcs.cunit = ["HPLN-TAN", "HPLT-TAN", "WAVE"], ["arcsec", "arcsec", "nm"]
    wcs.wcs.crval, wcs.wcs.cdelt = [-300, 200, 630.13], [0.3, 0.2, 0.003]
    wcs.wcs.pc, wcs.wcs.crpix = [[0.8, -0.6, 0], [0.6, 0.8, 0], [0, 0, 1]], [10, 10, 1]
    wcs.wcs.dateobs = START.isot
    wcs.wcs.set()
    return wcs


def test_a_sliced_ndcube_keeps_its_places_wavelengths_and_times(cube, wavelengths):
    whole = NDCube(
        cube, rolled_wcs(), unit=u.ct, meta={"telescop": "Télescope", "dsun_obs": np.nan}
    )
    assert sunsift.read(whole).times[0] == START
    whole.extra_coords.add("time", 2, START + 5 * np.arange(50) * u.s)
    part = whole[1:, 2:, 4:]
    run = sunsift.scan(part, method="gaussian")
    rare = run.rare
    assert_placed(rare, part.wcs.pixel_to_world(rare["x"].data, rare["y"].data, 0)[0])
    assert np.allclose((rare["utc"] - START).sec, 5 * (rare["x"] + 4), atol=0.01)
    assert u.allclose(run.cube.wavelengths, wavelengths[1:] * u.AA, rtol=1e-9)
    assert abs(run.events["x"][0] - 30) <= 1 and run.events["peak"].unit == u.ct


def test_counts_are_divided_by_exposures_that_differ(cube):
    exposed = NDCube(cube, rolled_wcs(), unit=u.ct)
    exposed.extra_coords.add("time", 2, START + 5 * np.arange(50) * u.s)
    exposed.exposure_time = np.linspace(1, 2, 50) * u.s
    read = sunsift.read(exposed)
    assert u.allclose(read.data * read.unit, cube * u.ct / exposed.exposure_time)


def test_maps_in_any_order_give_what_their_files_give(command):
    rng, maps = np.random.default_rng(0), []
    scene = rng.gamma(9, 20, (48, 64))
    for t in range(12):
        meta = {"ctype1": "HPLN-TAN", "ctype2": "HPLT-TAN", "cunit1": "arcsec", "cunit2": "arcsec"}
        meta |= {"crval1": 100, "crval2": -50, "cdelt1": 0.6, "cdelt2": 0.6, "exptime": 1 + t % 2}
        meta |= {"crpix1": 30, "crpix2": 20, "date-obs": (START + 12 * t * u.s).isot}
        meta |= {"dsun_obs": 1.5e11, "hglt_obs": 0, "hgln_obs": 0, "telescop": "Simulated"}
        maps.append(sunpy.map.Map(rng.poisson(scene * meta["exptime"]).astype("f4"), meta))
        maps[-1].save(f"{t:02}.fits")
    command("scan . --features window:3 --method gaussian --out run")
    theirs = sunsift.open("run")
    for data in (sunpy.map.MapSequence(maps), maps[::-1]):
        run = sunsift.scan(data, features="window:3", method="gaussian")
        np.testing.assert_array_equal(run.logp, theirs.logp)
        assert (run.rare["x_arcsec"] == theirs.rare["x_arcsec"]).all()
        assert np.allclose((run.rare["utc"] - START).sec, 12 * run.rare["t"], atol=0.01)
    alone = sunsift.scan(maps[0], method="gaussian")
    assert_placed(alone.rare, maps[0].wcs.pixel_to_world(alone.rare["x"], alone.rare["y"]))
    corner = sunpy.map.Map(alone.logp, alone.header).bottom_left_coord
    assert u.allclose(alone.cube.coordinates()[:, 0, 0], [corner.Tx, corner.Ty])
    with pytest.raises(ValueError, match="not of one observation"):
        sunsift.read([*maps, sunpy.map.Map(scene, meta | {"telescop": "Another"})])


def test_an_irispy_raster_goes_in_as_it_is(solar):
    windows = read_files(sorted((solar / "iris" / "20140329_repeats").glob("*.fits")))
    with pytest.raises(ValueError, match="variable: .*Mg II k 2796"):
        sunsift.read(windows)
    run = sunsift.scan(windows, variable="C II 1336", method="gaussian")
    rasters = windows["C II 1336"].data
    assert run.cube.shape[-3:] == rasters[0].data.shape[::-1]
    for t in set(run.rare["t"]):
        rows = run.rare[run.rare["t"] == t]
        assert_placed(rows, rasters[t].wcs.pixel_to_world(0, rows["y"].data, rows["x"].data)[1])
        assert np.allclose((rows["utc"] - rasters[t].time[rows["x"].data]).sec, 0, atol=0.01)


def test_an_irispy_sit_and_stare_is_a_series(solar):
    paths = list((solar / "iris" / "20210905_sit_and_stare").glob("*.fits"))
    theirs = read_files(paths)["Si IV 1403"]
    ours, own = sunsift.read(theirs), sunsift.read(paths, variable="Si IV 1403")
    assert (ours.axes, ours.shape) == ("t,wav,y,x", own.shape)
    assert np.allclose((ours.times - theirs.data[0].time).sec, 0, atol=0.01)
    is_known = np.isfinite(own.data)
    np.testing.assert_allclose(ours.data[is_known], own.data[is_known], rtol=1e-5)


def test_a_real_map_sequence_gives_what_its_folder_gives(solar):
    paths = sorted(path for path in (solar / "aia" / "20120719_flare").rglob("*") if path.is_file())
    # The first image's channel gives the grid, and a sequence starts with the earliest.
    paths.sort(key=lambda path: sunpy.map.Map(path).date)
    ours, own = sunsift.read(sunpy.map.Map(paths[:8], sequence=True)), sunsift.read(paths[:8])
    np.testing.assert_array_equal(ours.data, own.data)
    assert u.allclose(ours.coordinates(-1), own.coordinates(-1), equal_nan=True)
    assert (ours.times == own.times).all() and ours.channels == own.channels
