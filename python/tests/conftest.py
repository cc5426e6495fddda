import os
import subprocess
import sys
from pathlib import Path

import astropy.utils.iers
import numpy as np
import pytest

astropy.utils.iers.conf.auto_download = False


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "own"))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    return tmp_path


@pytest.fixture
def command():
    def run(words):
        done = subprocess.run(
            ["sunsift", *words.split()], capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def wavelengths():
    return 6301.3 + 0.03 * np.arange(16)


@pytest.fixture
def cube():
    """Simulated, as (wav, y, x), with a second component round y 12, x 34."""
    rng, step = np.random.default_rng(0), np.arange(16)[:, None, None]
    line = 0.6 * np.exp(-((step - 6 - 0.2 * rng.normal(size=(40, 50))) ** 2) / 5)
    line[:, 11:14, 33:36] += 0.3 * np.exp(-((step - 12) ** 2) / 3)
    counts = rng.normal(2000, 50, (40, 50)) * (1 - line) + rng.normal(0, 10, line.shape)
    return counts.round().astype(np.float32)


_DATA = os.environ.get("SUNSIFT_TEST_DATA")
_SOLAR = _DATA and Path(_DATA, "data", "solar").resolve()


@pytest.fixture
def solar():
    return _SOLAR or pytest.skip("SUNSIFT_TEST_DATA is not set")
