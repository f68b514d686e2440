"""The announced breaks: where this build may depart from the recorded release.

An entry names a `### heading` of CHANGELOG.md and a group in probes.json. If settings bring the old
behaviour back, give those, and the group is still compared. Otherwise give the question, and the
places in its answer that differ:

    Break("Commands are sealed by default", "unsealed by default", settings={"sealed": "false"}),
    Break(
        "Commands are sealed by default",
        "settings",
        question={"settings_in": "--help"},
        places=["/settings/sealed/default"],
    ),

The test fails if the heading is missing, or if a setting or a place is not needed. Empty the table
when a new release is recorded.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.client import Json


@dataclass
class Break:
    heading: str
    group: str  # in all of its revisions
    # Variables for the group's server and commands. Lower-case names are settings.
    settings: Json = field(default_factory=dict)
    # Enough fields of a probe's `ask` to tell it from the others in the group, as a pattern.
    question: Json = field(default_factory=dict)
    # The first words of each difference, as the test reports it: "/isError", or to hold the new
    # value too, "/exit_status was 0, and is 2". A place does not cover those below it.
    places: Sequence[str] = ()


BREAKS: list[Break] = []
