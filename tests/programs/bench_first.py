"""The first read of a server, beside the cold CLI. Each round starts a server of its own."""

import shutil
import statistics
import time
from collections.abc import Callable
from typing import Any

from harness.client import Server
from harness.machine import Machine

COMMAND = "sts get-caller-identity"
PAUSE_SECONDS = 4


def first_read(machine: Machine, pause: float, **settings: Any) -> float:
    """Milliseconds from the server's start, or from the end of the pause, to the result."""
    started = time.perf_counter()
    with Server(machine, **settings) as server:
        server.initialize()
        if pause:
            time.sleep(pause)
            started = time.perf_counter()
        server.read(f"aws {COMMAND}")
        return (time.perf_counter() - started) * 1000


def measure(
    machine: Machine, cold: Callable[[str], object], rounds: int, **settings: Any
) -> dict[str, float]:
    """Medians. The first is the cold CLI's."""
    empty = machine.home / "empty-cache"

    def cold_cli() -> float:
        started = time.perf_counter()
        cold(COMMAND)
        return (time.perf_counter() - started) * 1000

    def on_a_new_machine() -> float:
        shutil.rmtree(empty, ignore_errors=True)
        return first_read(machine, 0, **settings, XDG_CACHE_HOME=empty)

    ways: dict[str, Callable[[], float]] = {
        "cold CLI": cold_cli,
        "on a new machine or CLI version": on_a_new_machine,
        "of a new server": lambda: first_read(machine, 0, **settings),
        "four seconds after the start": lambda: first_read(machine, PAUSE_SECONDS, **settings),
    }
    times: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(rounds):
        for name, way in ways.items():
            times[name].append(way())
    return {name: statistics.median(each) for name, each in times.items()}
