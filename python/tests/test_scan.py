"""Arrays in, runs out, and the command beside them."""

import os
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from pathlib import Path

import astropy.units as u
import nbclient
import nbformat
import numpy as np
import pytest
from astropy.io import fits
from astropy.nddata import NDData
from astropy.table import Table

import sunsift

QUICK = {"axes": "wav,y,x", "method": "gaussian"}


def test_python_and_the_command_give_one_map_and_open_each_other_s_runs(cube, wavelengths, command):
    np.savez("cube.npz", data=cube, wav=wavelengths)
    command("scan cube.npz --axes wav,y,x --seed 3 --out theirs")
    run = sunsift.scan(cube, axes="wav,y,x", wavelengths=wavelengths, seed=3)
    np.testing.assert_array_equal(run.logp, fits.getdata("theirs/logp.fits"))
    np.testing.assert_array_equal(run.logp, sunsift.scan("cube.npz", axes="wav,y,x", seed=3).logp)
    assert not np.array_equal(run.logp, sunsift.scan(cube, axes="wav,y,x", seed=4).logp)
    assert run.folder is None
    run.save("ours")
    assert Path("ours/events.csv").read_text() == Path("theirs/events.csv").read_text()
    command("mark ours 1 interesting --note =1+1")
    command("figure ours --out a.pdf")
    assert tuple(sunsift.open("ours").events["mark", "note"][0]) == ("interesting", "=1+1")
    np.testing.assert_array_equal(sunsift.open("theirs").logp, run.logp)
    np.testing.assert_array_equal(sunsift.open("ours", data="cube.npz").cube.data, cube)
    with pytest.raises(sunsift.FileError, match="data="):
        sunsift.open("ours").cube[0]


def test_tables_have_units(cube, wavelengths):
    given = {"wavelengths": wavelengths / 10 * u.nm, "pixel_size": 0.5 * u.arcsec / u.pix}
    run = sunsift.scan(cube * u.ct, **QUICK, **given, families=2)
    events, first = run.events, run.events[0]
    assert abs(first["x"] - 34) <= 1 and abs(first["y"] - 12) <= 1 and first["chance"] < 0.05
    assert first["x_arcsec"] == first["x"] / 2 and 1 < first["velocity_km_s"] < 6
    units = [events[name].unit for name in ("x_arcsec", "velocity_km_s", "area_mm2", "peak")]
    assert units == [u.arcsec, u.km / u.s, u.Mm**2, u.ct]
    assert run.families["mean"].shape == (2, 16) and len(run.families.meta["features"]) == 16
    assert (run.rare["event"] == 1).sum() == first["pixels"]
    assert run.header["NAXIS1"] == 50 and "1 event beyond chance" in repr(run)
    events.write("events.ecsv")
    assert Table.read("events.ecsv")["peak"].unit == u.ct
    empty = sunsift.scan(cube, **QUICK, below=-1e9)
    assert (len(empty.events), len(empty.rare), len(empty.families)) == (0, 0, 0)


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        list,
        np.ndarray.tolist,
        NDData,
        np.ma.masked_invalid,
        lambda cube: cube.astype(">i2"),
        lambda cube: cube.astype(np.uint64),
        lambda cube: cube.astype(np.longdouble),
        lambda cube: cube[::-1].copy()[::-1],
        lambda cube: np.moveaxis(np.moveaxis(cube, 0, 1).copy(), 1, 0),
        lambda cube: np.frombuffer(b"." + cube.tobytes(), "f4", offset=1).reshape(cube.shape),
    ],
)
def test_any_order_and_type_gives_one_map(cube, convert):
    expected = sunsift.scan(cube, **QUICK).logp
    np.testing.assert_array_equal(sunsift.scan(convert(cube), **QUICK).logp, expected)


def test_masked_values_are_missing(cube):
    mask = np.zeros(cube.shape, bool)
    mask[:, 5:9, 20] = True
    spoilt = np.where(mask, 1e9, cube)
    expected = sunsift.scan(np.where(mask, np.nan, cube), **QUICK).logp
    assert np.isnan(expected).sum() == 4
    for data in (np.ma.array(spoilt, mask=mask), NDData(spoilt, mask=mask)):
        np.testing.assert_array_equal(sunsift.scan(data, **QUICK).logp, expected)


def test_slices_and_masks_choose_the_pixels(cube):
    mask = np.ones((40, 50), bool)
    mask[20:, :30] = False
    run = sunsift.scan(cube, **QUICK, x=slice(10, -5), mask=mask, train_on=~mask)
    mask[:, :10] = mask[:, -5:] = False
    np.testing.assert_array_equal(np.isfinite(run.logp), mask)


def test_ranges_may_be_pairs_of_quantities_and_none_is_the_default(cube, wavelengths):
    given = {**QUICK, "wavelengths": wavelengths}
    ours = sunsift.scan(cube, **given, range=[(630.14 * u.nm, 630.16 * u.nm)], views=None)
    np.testing.assert_array_equal(
        ours.logp, sunsift.scan(cube, **given, range=(6301.4, 6301.6)).logp
    )


def test_only_a_guess_is_warned_of(cube, wavelengths, recwarn):
    assert "axes were told" in sunsift.read(cube, wavelengths=wavelengths).notes[0] and not recwarn
    with pytest.warns(UserWarning, match="cadence="):
        sunsift.read(cube, axes=("t", "y", "x"))


def test_a_cube_is_sliced_as_its_array_is(cube):
    read = sunsift.read(np.moveaxis(cube, 0, 2), axes="y,x,wav")
    assert (read.axes, read.shape) == ("wav,y,x", cube.shape)
    for index in np.s_[3, ..., -1, 2:11:3, ::-2, 5:5], np.s_[(..., 7), (1, 2, 3), (0, ..., 4)]:
        for part in index:
            np.testing.assert_array_equal(read[part], cube[part], strict=True)
    with pytest.raises(IndexError, match="wav has a length of 16"):
        read[16]


def test_a_mapped_array_is_not_copied(cube):
    mapped = np.lib.format.open_memmap("big.npy", "w+", np.float32, (4, 16, 800, 500))
    mapped[0] = np.tile(cube, (1, 20, 10))
    mapped[1:] = mapped[0]
    tracemalloc.start()
    run = sunsift.scan(mapped, axes="t,wav,y,x", method="gaussian", cadence=10, memory="200MB")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert run.logp.shape == (4, 800, 500) and peak < mapped.nbytes / 5


@pytest.mark.parametrize(
    ("given", "kind", "text"),
    [
        ({"axes": "wav,y,z"}, ValueError, "axes: `z` is no axis"),
        ({"axes": "y,x"}, ValueError, "2 axes are named"),
        ({"method": "magic"}, ValueError, "method: give one of 'spline'"),
        ({"seed": -1}, ValueError, "seed: "),
        ({"epochs": 1.5}, ValueError, "epochs: "),
        ({"wavelengths": [1, 2]}, ValueError, "there are 2, for an axis of 16"),
        ({"wavelengths": [1] * u.kg}, ValueError, "wavelengths: "),
        ({"range": (1, 2, 3)}, TypeError, "range: "),
        ({"x": (1, 2)}, TypeError, "x: give a slice"),
        ({"mask": np.ones((3, 3))}, ValueError, "mask: this mask is"),
        ({"stokes": "V"}, ValueError, "stokes="),
        ({"model": "model.safetensors"}, ValueError, "method: leave it out"),
        ({"data": "absent.fits"}, FileNotFoundError, "absent.fits"),
        ({"data": __file__}, sunsift.FileError, "not a NumPy"),
        ({"data": np.zeros((3, 0, 4))}, ValueError, "empty"),
        ({"data": np.zeros((3, 4, 5), complex)}, TypeError, "data: "),
        ({"data": np.broadcast_to(1.0, (99, 10**7, 10**7))}, ValueError, "the limit is"),
        ({"data": None}, TypeError, "data: "),
        ({"out": os.path.dirname(__file__)}, FileExistsError, "overwrite=True"),
    ],
)
def test_errors_name_python_s_arguments(cube, given, kind, text):
    with pytest.raises(kind, match=text) as caught:
        sunsift.scan(**{"data": cube, **QUICK} | given)
    assert "--" not in str(caught.value)


@pytest.fixture
def ctrl_c():
    """As at a terminal: a job that a shell starts in the background ignores Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c")
def test_a_long_scan_lets_threads_run_shows_progress_and_stops_on_ctrl_c(cube, capsys):
    def interrupt():
        while "Training" not in capsys.readouterr().err:
            time.sleep(0.1)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        sunsift.scan(cube, axes="wav,y,x", epochs=10_000, members=16)
    assert len(sunsift.scan(cube, **QUICK).events) > 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork")
def test_a_forked_process_is_refused_and_does_not_hang(cube):
    sunsift.scan(cube, **QUICK)
    if (child := os.fork()) == 0:
        signal.alarm(30)
        try:
            sunsift.scan(cube, **QUICK)
        except RuntimeError as error:
            os._exit("spawn" not in str(error))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_an_unsaved_run_is_shown_from_where_its_marks_last(cube, desk, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", lambda command, **_: command)
    run = sunsift.scan(cube, **QUICK)
    shown = Path(run.show()[-1])
    assert run.folder is None and "unsaved" in shown.name
    np.testing.assert_array_equal(sunsift.open(shown).logp, run.logp)
    run.save("run")
    assert run.show()[-1] == str(desk / "run")


def test_the_command_starts_without_numpy_and_puts_itself_on_the_desktop(command):
    code = "import sys, sunsift.__main__; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert sunsift.__version__ in command("--version")
    command("add-to-desktop --into share")
    entry = Path("share/applications/sunsift.desktop").read_text()
    assert f'Exec="{Path(sys.executable).with_name("sunsift")}"' in entry


def test_the_example_notebook_runs():
    notebook = nbformat.read(Path(__file__).parents[2] / "docs" / "sunspot.ipynb", as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert sum(len(cell.source.splitlines()) for cell in code) < 20
    nbclient.NotebookClient(notebook).execute()
    shown = [[kind for it in cell.outputs for kind in it.get("data", ())] for cell in code]
    assert "image/png" in shown[1] and "text/html" in shown[2] and "image/png" in shown[3]
    assert Path("overview.pdf").read_bytes().startswith(b"%PDF")
    assert (sunsift.open("run").events["chance"] < 0.05).sum() >= 5
