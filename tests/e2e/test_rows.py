"""Each name in gateway/effect/rows.inc is in the CLI's models, so no row is silently unused."""

import fnmatch
import functools
import re

import pytest

from harness.shapes import Model, model_files

pytestmark = pytest.mark.skipif(not model_files(), reason="this CLI keeps its models elsewhere")
model_of = functools.cache(Model)


def shape_at(model, shape, path):
    """A list on the way stands for its items, and a map has any key. None if there is no such path."""
    for name in filter(None, path.split(".")):
        while shape and shape["type"] == "list":
            shape = model.shapes[shape["member"]["shape"]]
        inner = shape and shape.get("members", {}).get(name, shape.get("value"))
        shape = inner and model.shapes[inner["shape"]]
    return shape


def shape_of(model, operation, key):
    name = model.operations[operation].get(key, {}).get("shape")
    return model.shapes.get(name, {"type": "structure"})


def reads_of(model, operation, row):
    """Each with its inputs and its part. Where the row names none, any read with the noun."""
    (first, *rest), second = row["reads"]
    noun = re.sub("^[A-Z][a-z]+", "", operation)
    by_noun = [
        f"Get{noun}",
        *(f"Describe{noun}{end}" for end in ("", "s", "es")),
        f"Describe{noun[:-1]}ies",
    ]
    names = [name for name in by_noun if name in model.operations] if first is None else [first]
    return [read for read in (*((name, *rest) for name in names), second) if read[0]]


def things_of(model, reads):
    """The shapes in which a path into the thing can start."""
    for name, _, part in reads:
        output = shape_of(model, name, "output")
        for path in part.split(" ") if part is not None else ["", *output.get("members", ())]:
            yield shape_at(model, output, path)


def paths_of(row):
    """Those into the request, and those into the thing."""
    tests = [re.sub("^!|=.*", "", test) for each in row["tests"] for test in each.split()]
    replaced = [each.split("=") for each in (row["replaces"] or "").split()]
    inputs = [each.split("=")[1] for read in row["reads"] for each in (read[1] or "").split()]
    of_request = re.findall(r"\{([\w.]+)", row["sentence"] or "") + [each[0] for each in replaced]
    of_request += [path for path in tests + inputs if not path.startswith(("now.", "'"))]
    of_thing = (row["shows"] or "").split() + [each[-1] for each in replaced]
    return of_request, of_thing + [path[4:] for path in tests if path.startswith("now.")]


def test_each_name_in_a_row_is_in_the_models(ask, operations):
    (rows,) = ask([{"ask": "rows"}])
    wrong = []
    for row in rows:
        service = row["services"].split()[0]
        model = model_of(service)
        matches = [fnmatch.filter(model.operations, each) for each in row["operations"].split()]
        names = [name for each in matches for name in each]
        reads = [read for name in names for read in reads_of(model, name, row)]
        inputs, things = (
            [shape_of(model, name, "input") for name in names],
            list(things_of(model, reads)),
        )
        missing = [] if all(matches) else ["an operation"]
        for paths, shapes in zip(paths_of(row), (inputs, things), strict=True):
            missing += [path for path in paths if not any(shape_at(model, s, path) for s in shapes)]
        for name, listed, _ in reads:
            facts, members = (
                operations[service, name],
                shape_of(model, name, "input").get("members", {}),
            )
            missing += (
                [] if facts["access"] == "read" or facts.get("hidden") else [f"{name} as a read"]
            )
            missing += [
                each for each in (listed or "").split() if each.split("=")[0] not in members
            ]
        wrong += [(service, row["operations"], missing)] if missing else []
    assert not wrong and len(rows) > 80
