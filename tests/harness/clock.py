"""A clock that a test can move forward, so that it need not wait for a server's timers."""

import os
import shutil
import sys
import time

from . import BUILD
from .machine import Machine


class Clock:
    """For the servers that are started on this machine from now on.

    Only their own timers go by it: commands and the gateway keep the real time. It preloads
    tests/drivers/settable_clock.c, and off Linux it really waits.
    """

    def __init__(self, machine: Machine) -> None:
        self.file = machine.root / "clock"
        library = machine.root / "settable_clock.so"
        if sys.platform != "linux":
            return
        shutil.copy(BUILD / "tests/unit/libsettable_clock.so", library)
        self.file.touch()
        machine.env.update(
            LD_PRELOAD=str(library),
            TEST_CLOCK_FILE=str(self.file),
            ASAN_OPTIONS="verify_asan_link_order=0",
        )

    def advance(self, seconds: float) -> None:
        """It moves the timers that are running, so first see that the server has got that far."""
        if sys.platform == "linux":
            os.truncate(self.file, self.file.stat().st_size + round(seconds * 1000))
        else:
            time.sleep(seconds)
