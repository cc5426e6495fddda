"""The `sunsift` command."""

import os
import shutil
import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would be heard only when the command is over.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    beside_python = shutil.which("sunsift", path=os.path.dirname(sys.executable))
    program = beside_python if __name__ == "__main__" else None
    return _native.command(sys.argv[1:], os.path.abspath(program or sys.argv[0]))


if __name__ == "__main__":
    sys.exit(main())
