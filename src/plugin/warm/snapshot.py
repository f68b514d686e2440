"""Puts a driver back as it was before a command, which is far quicker than making another.

A command changes its driver in many places: the session gets a profile, keys and handlers, and an
operation's arguments stop being required. None of those places is named here. A snapshot follows
every reference from the driver, and keeps a shallow copy of each container that it meets.
"""

from __future__ import annotations

import collections
import copy
import gc
import io
import logging
import os
import types
from typing import Any, Iterable

CONTAINERS = (dict, list, set, collections.deque)
PLAIN = {str, int, float, bool, bytes, type(None)}
# They belong to the process, and to no one driver.
SHARED = (type, types.ModuleType, logging.Logger, io.IOBase, type(os.environ))


def parts_of(whole: Any) -> list[Any]:
    if isinstance(whole, types.FunctionType):
        return [whole.__closure__, whole.__defaults__]  # but not its module's variables
    attributes = getattr(whole, "__dict__", None)  # Python makes this only when it is asked for
    return [attributes, *gc.get_referents(whole)]


def refill(container: Any, items: Any) -> None:
    container.clear()
    (container.update if hasattr(container, "update") else container.extend)(items)


class Snapshot:
    def __init__(self, root: Any, constants: Iterable[Any]) -> None:
        """`constants` never change, and neither does what only they refer to."""
        self.live: list[Any] = []
        seen = set(map(id, constants))
        unvisited = [root]
        while unvisited:
            each = unvisited.pop()
            if type(each) in PLAIN or id(each) in seen or isinstance(each, SHARED):
                continue
            seen.add(id(each))
            if isinstance(each, CONTAINERS):
                self.live.append(each)
            unvisited += parts_of(each)
        self.saved = [copy.copy(each) for each in self.live]

    def restore(self) -> None:
        # A container may equal its copy only because one of its items has not been restored yet.
        while self.live != self.saved:
            for live, saved in zip(self.live, self.saved):
                if live != saved:
                    refill(live, saved)
