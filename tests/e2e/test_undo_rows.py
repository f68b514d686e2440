"""Each row of gateway/undo/things.inc puts its thing back, in the emulator."""

import os
import re

import pytest
from test_rows import model_of, shape_at, shape_of
from worlds import WORLDS, command_for

from harness import ROOT
from harness.client import success
from harness.shapes import model_files
from programs.undo_list import operations_of, with_listing


@pytest.fixture(scope="module")
def kinds(ask):
    return ask([{"ask": "things"}])[0]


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


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=() if name == "parameters" else pytest.mark.slow) for name in WORLDS],
)
def test_each_change_is_undone_and_its_undo_too(share, emulator, name):
    server, world, wrong = share(undo="data"), WORLDS[name](emulator), []
    for change in world.changes:
        try:
            round_trip(server, world, change)
        except AssertionError as error:
            wrong.append(f"{change.operation}: {str(error)[:700]}")
    assert not wrong, "\n\n".join(wrong)


@pytest.mark.slow
def test_each_operation_with_a_row_has_a_round_trip(emulator, kinds):
    tried = {each[:2] for world in WORLDS.values() for each in world(emulator).changes}
    assert tried == {(kind["service"], name) for kind in kinds for name in operations_of(kind)}


def wrong_names_in(kind):
    """Each template's targets must be parameters, and each part a path into the reply."""
    model = model_of(kind["service"])
    requests = [(*each.partition(" ")[::2], None) for each in kind["requests"] if each]
    changes = [
        (name, None, None) for each in kind["changes"] for name in each["operations"].split()
    ]
    for name, template, parts in kind["reads"] + kind["holdings"] + requests + changes:
        if name not in model.operations:
            yield name
            continue
        targets = [word.partition("=")[0] for word in (template or "").split()]
        for side, paths in (("input", targets), ("output", (parts or "").split())):
            for path in paths:
                if not shape_at(model, shape_of(model, name, side), re.sub(r"\.\d$", "", path)):
                    yield f"{name} {path}"


@pytest.mark.skipif(not model_files(), reason="this CLI keeps its models elsewhere")
def test_each_name_in_a_row_is_in_the_models(kinds):
    assert not [(kind["service"], name) for kind in kinds for name in wrong_names_in(kind)]
    assert len({(kind["service"], kind["name"]) for kind in kinds}) == len(kinds) > 60


def test_the_manual_lists_the_rows(kinds):
    page = ROOT / "docs/undo.md"
    expected = with_listing(page.read_text(), kinds)
    if os.environ.get("REWRITE_DOCS"):
        page.write_text(expected)
    assert page.read_text() == expected, "run this test with REWRITE_DOCS=1"
