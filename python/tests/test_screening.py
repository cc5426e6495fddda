from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sunsift


@pytest.fixture
def frames(command):
    command("demo frames --count 8 --size 256 --out frames")
    return Path("frames")


def test_python_and_the_command_give_one_screening(frames, command):
    command("screen frames --out theirs")
    ours, theirs = sunsift.screen(frames, out="ours"), sunsift.open_screening("theirs")
    assert Path("ours/frames.csv").read_text() == Path("theirs/frames.csv").read_text()
    assert [str(path) for path in ours.keep] == Path("theirs/keep.txt").read_text().splitlines()
    assert (ours.frames["verdict"] == "anomalous").sum() == 2 and ours.frames["present"].all()
    assert (ours.frames["time"] == theirs.frames["time"]).all()
    labelled = sunsift.screen(frames, "ours", labels=frames / "labels.csv")
    assert set(labelled.frames["label"]) == {"normal", "anomalous"}
    with pytest.raises(sunsift.FileError, match="open_screening"):
        sunsift.open("ours")
    with pytest.raises(ValueError, match="method: .*'anomalyzer'"):
        sunsift.screen(frames, "ours", method="best")


def test_an_array_is_judged_as_its_file_is(frames):
    for row in sunsift.screen(frames, out="out").frames:
        image = np.asarray(Image.open(frames / row["file"]))
        for array in (image, np.dstack([image] * 3), np.asfortranarray(image)):
            judged = sunsift.judge(array)
            assert (judged.verdict, judged.reason) == (row["verdict"], row["reason"])
            assert judged.quality == pytest.approx(row["quality"], abs=0.02)
        assert sunsift.judge(image / 255).verdict == row["verdict"]


def test_the_cells_lie_on_the_fault(frames):
    image = np.array(Image.open(sunsift.screen(frames, out="out").keep[0]))
    image[60:90, 140:180] //= 3
    judged = sunsift.judge(image)
    rows, columns = np.nonzero(judged.cells > 0.5)
    left, right, bottom, top = judged.extent
    assert judged.verdict == "anomalous"
    assert 60 < top + (bottom - top) * (rows.mean() + 0.5) / len(judged.cells) < 90
    assert 140 < left + (right - left) * (columns.mean() + 0.5) / len(judged.cells) < 180
    assert sunsift.judge(np.zeros((99, 99))).cells is None
    with pytest.raises(ValueError, match="no single picture"):
        sunsift.judge(np.zeros((3, 99, 99)))
