"""What WARM=spare gives: calls with pauses between them, and its memory."""

import statistics
import time
from collections.abc import Callable, Iterable
from functools import partial

from harness.client import Server


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def show(name: str, ms: float, cold_ms: float) -> None:
    print(f"  {name:34}{ms:9.2f} ms  {ms / cold_ms:6.3f} of cold CLI", flush=True)


def with_pauses(
    server: Server, cold: Callable[[str], object], commands: Iterable[str], rounds: int
) -> None:
    """A pause lasts until the next spare is ready. The first call may find its service unloaded."""
    for command in commands:
        cold_times, times, pauses = [], [], []
        for _ in range(rounds + 1):
            cold_times.append(milliseconds(partial(cold, command)))
            times.append(milliseconds(partial(server.pipeline, f"aws {command}")))
            pauses.append(milliseconds(server.await_spare))
        cold_ms = statistics.median(cold_times)
        print(f"aws {command}, with pauses")
        show("cold CLI", cold_ms, cold_ms)
        show("the first call", times[0], cold_ms)
        show("later calls", statistics.median(times[1:]), cold_ms)
        show("the pause that a spare needs", statistics.median(pauses), cold_ms)


def memory(server: Server, commands: Iterable[str], pss: Callable[[Server], float]) -> None:
    """Each figure is the highest that was seen between two calls."""
    stages = (("its spare", server.script), ("the read tool's spare too", server.read))
    for spares, (title, call) in enumerate(stages, 1):
        sizes = []
        for command in commands:
            call(f"aws {command}")
            server.await_spare(spares)
            sizes.append(pss(server))
        print(f"The server with {title}: {max(sizes):.0f} MB PSS")
