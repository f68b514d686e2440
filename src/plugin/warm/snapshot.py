"""Puts a driver back as it was before a command, which is far quicker than making another.

A command changes its driver in many places: the session gets a profile, keys and handlers, and an
operation's arguments stop being required. None of those places is named here. A snapshot follows
every reference from the driver, and keeps a shallow copy of each container that it meets.

A few of the CLI's customisations keep state in their modules or classes instead. For example, `s3 sync`
adds its arguments to a list of its class. A second snapshot covers those modules.
"""

from __future__ import annotations

import collections
import gc
import io
import itertools
import logging
import operator
import os
import sys
import types
from typing import Any, Iterable, Iterator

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


def containers_below(root: Any, constants: Iterable[Any]) -> Iterator[Any]:
    """Each comes after those that it holds."""
    seen = set(map(id, constants))
    path = [(None, iter([root]))]
    while path:
        for each in path[-1][1]:
            if not (type(each) in PLAIN or id(each) in seen or isinstance(each, SHARED)):
                seen.add(id(each))
                path.append((each, iter(parts_of(each))))
                break
        else:
            finished = path.pop()[0]
            if isinstance(finished, CONTAINERS):
                yield finished


def customisations() -> list[str]:
    """The names of those that have been imported."""
    return [name for name in sys.modules if name.startswith("awscli.customizations.")]


def data_of_modules(names: list[str]) -> list[Any]:
    """Their variables, and those of their classes. Functions are left out, with their caches."""
    found = []
    for name in names:
        variables = vars(sys.modules[name])
        classes = [each for each in variables.values() if isinstance(each, type)]
        for scope in (variables, *(vars(each) for each in classes if each.__module__ == name)):
            found += [
                value
                for key, value in scope.items()
                if not key.startswith("__") and key != "_abc_impl" and not callable(value)
            ]
    return found


class Snapshot:
    def __init__(self, root: Any, constants: Iterable[Any]) -> None:
        """`constants` never change, and neither does what only they refer to."""
        self.live = list(containers_below(root, constants))
        self.saved = [each.copy() for each in self.live]

    def restore(self) -> None:
        """The order matters, since a container's equality depends on those that it holds."""
        has_changed = map(operator.ne, self.live, self.saved)
        for index in itertools.compress(itertools.count(), has_changed):
            refill(self.live[index], self.saved[index])
