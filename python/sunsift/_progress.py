"""Progress on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_WIDTH = 32
_PATIENCE_S = 1.0


@contextmanager
def reporting(is_wanted: bool = True) -> Iterator[Callable[[str, float], None]]:
    """Once work is slow, a terminal or a notebook gets a bar, and a log a line for each stage."""
    started, shown, stream = time.monotonic(), "", sys.stderr
    has_bar = stream is not None and (stream.isatty() or "ipykernel" in sys.modules)

    def report(stage: str, share: float) -> None:
        nonlocal shown
        bar = f"\r{stage:18} [{'#' * int(share * _WIDTH):{_WIDTH}}] {share:4.0%}"
        line = bar if has_bar else f"{stage}...\n"
        if is_wanted and line != shown and time.monotonic() - started > _PATIENCE_S:
            print(line, end="", file=stream, flush=True)
            shown = line

    try:
        yield report
    finally:
        if shown and has_bar:
            print(f"\r{' ' * len(shown)}\r", end="", file=stream, flush=True)
