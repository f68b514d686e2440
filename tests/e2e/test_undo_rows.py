"""Each row of gateway/undo/things.inc puts its thing back, in the emulator."""

import pytest
from worlds import WORLDS, command_for

from harness.client import success


def undo(server, call):
    return success(server.call("undo", call=call))["call"]


def round_trip(server, world, change):
    before = world.state()
    call = server.pipeline(command_for(change))["call"]
    changed = world.state()
    assert changed != before, "the change changes nothing"
    undone = undo(server, call)
    assert world.state() == before
    if change.can_redo:
        redone = undo(server, undone)
        assert world.state() == changed
        undo(server, redone)
        assert world.state() == before


@pytest.mark.parametrize("name", WORLDS)
def test_each_change_is_undone_and_its_undo_too(share, emulator, name):
    server, world, wrong = share(undo="data"), WORLDS[name](emulator), []
    for change in world.changes:
        try:
            round_trip(server, world, change)
        except AssertionError as error:
            wrong.append(f"{change.operation}: {str(error)[:700]}")
    assert not wrong, "\n\n".join(wrong)
