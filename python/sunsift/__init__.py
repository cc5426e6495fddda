"""Finds rare events in solar observations, and bad frames among full-disk images.

>>> run = sunsift.scan("sunspot.fits")
>>> run.logp, run.events
>>> sunsift.screen("frames", out="screened").frames
"""

import importlib
import os
from typing import TYPE_CHECKING

from . import _native

if TYPE_CHECKING:
    from ._cube import Cube, read
    from ._errors import FileError
    from ._flow import Flow
    from ._run import Run, open, scan
    from ._screening import Judgement, Screening, judge, open_screening, screen

__all__ = [
    "Cube",
    "FileError",
    "Flow",
    "Judgement",
    "Run",
    "Screening",
    "judge",
    "open",
    "open_screening",
    "read",
    "scan",
    "screen",
]
__version__ = _native.VERSION

os.environ.update(_native.environment())

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # The command starts here too, and must not wait a second for astropy.
        if name in __all__:
            for part in ("_errors", "_flow", "_cube", "_run", "_screening"):
                module = importlib.import_module(f"{__name__}.{part}")
                if name in vars(module):
                    return vars(module)[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
