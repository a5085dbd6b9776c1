"""What the tests must expect differently on Windows."""

import stat
import sys

import pytest

IS_WINDOWS = sys.platform == "win32"
# After `terminate()`. Windows has no SIGTERM, so there the process is killed.
TERMINATED = 1 if IS_WINDOWS else 0
# There a file takes its folder's access list, and its mode says only that it can be written.
PRIVATE_MODE = 0o666 if IS_WINDOWS else 0o600

needs_signals = pytest.mark.skipif(IS_WINDOWS, reason="Windows has no SIGTERM or SIGSTOP")
needs_user_lookup = pytest.mark.skipif(IS_WINDOWS, reason="Windows guesses the home of any ~user")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)
