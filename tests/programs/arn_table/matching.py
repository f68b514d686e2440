"""Which parameters of an operation fill a place, such as ${VolumeId}, in the form of an ARN.

A wrong match denies the work, and a missed one only allows more. So a name fills only the place of
a name, an id only that of an id, and whatever else may name a resource of the type widens it.
"""

import re
from dataclasses import dataclass

from . import exceptions
from .sources import Parameter

KINDS = ("name", "id", "identifier", "arn")
# Places such as ${ResourceId} say nothing of what they identify.
VAGUE_NOUNS = ("", "resource", "unique")
OTHER_ONES = ("new", "source", "target", "destination", "parent")  # as in NewName
MAX_MENTIONS = 4
# The documentation of a parameter that also takes the other kind of identifier.
TAKES_OTHER_KIND = {
    "id": re.compile(r"\b(name|alias)(,| or\b)|\bor (the |its )?(\w+ )?(name|alias)\b", re.I),
    "name": re.compile(r"\b(ID|identifier)(,| or\b)|\bor (the |its )?(\w+ )?(ID|identifier)\b"),
}
SAYS_KIND = {"id": re.compile(r"\b(ID|identifier)s?\b"), "name": re.compile(r"\bnames?\b")}


def squeezed(text: str) -> str:
    return re.sub("[^a-z0-9]", "", text.lower())


def split_kind(name: str) -> tuple[str, str]:
    """VolumeIds gives "volume" and "id". A name with no such end has the kind ""."""
    found = re.fullmatch(f"(.*?)({'|'.join(KINDS)})(s|list)?", name.lower())
    return (found[1], found[2]) if found else (name.lower(), "")


@dataclass(frozen=True)
class Place:
    prefix: str  # the IAM prefix of the action
    name: str
    type_name: str  # empty if the place identifies a parent, or a part of the resource
    is_last: bool

    @property
    def kind(self) -> str:
        kind = split_kind(self.name.removesuffix("WithPath"))[1]
        return "id" if kind == "identifier" else kind

    @property
    def nouns(self) -> set[str]:
        own = split_kind(self.name.removesuffix("WithPath"))[0]
        others = exceptions.NOUNS.get(f"{self.prefix}:{self.name}", "").split()
        return {own, squeezed(self.type_name), *others}.difference(VAGUE_NOUNS)


class Matcher:
    def __init__(self, place: Place, operation: str) -> None:
        self.place, self.operation, self.nouns = place, operation, place.nouns
        subject = re.sub("^(Batch)?[A-Z][a-z]+", "", operation).lower()
        self.is_subject = place.is_last and bool({subject, subject[:-1]} & self.nouns)

    def is_same_kind(self, parameter: Parameter, kind: str) -> bool:
        wanted = self.place.kind
        if wanted not in SAYS_KIND:
            return False
        if self.place.prefix in exceptions.IDENTIFIERS_ARE_NAMES and kind == "identifier":
            return wanted == "name"
        if TAKES_OTHER_KIND[wanted].search(parameter.documentation):
            return False
        if not kind:
            return bool(SAYS_KIND[wanted].search(parameter.documentation))
        return wanted == ("id" if kind == "identifier" else kind)

    def is_about_it(self, parameter: Parameter) -> bool:
        noun, kind = split_kind(parameter.name)
        if not kind:
            return bool({noun, noun.removesuffix("s")} & self.nouns)
        is_vague_arn = (noun, kind) == ("resource", "arn") and self.place.is_last
        return (
            noun in self.nouns
            or (not noun and self.is_subject)
            or (is_vague_arn and not self.operation.startswith("Create"))
        )

    def as_main(self, parameter: Parameter) -> str | None:
        """Its notation, if it identifies the resource that the operation acts on."""
        if not (parameter.is_top and parameter.is_text and self.is_about_it(parameter)):
            return None
        noun, kind = split_kind(parameter.name)
        if kind == "arn":
            is_sure = self.place.is_last and noun != "resource" and self.place.type_name
            return f"{'@' if is_sure else '~'}{parameter.path}"
        return parameter.path if self.is_same_kind(parameter, kind) else None

    def as_further(self, parameter: Parameter) -> str | None:
        """Its notation, if it may name one more resource of the type, as a copy's source does."""
        noun, kind = split_kind(parameter.name)
        stems = (noun,) if kind else (noun, noun.removesuffix("s"))
        is_about_it = parameter.is_top and self.is_about_it(parameter)
        ends_in_noun = any(stem.endswith(tuple(self.nouns)) for stem in stems)
        is_new_name = self.is_subject and parameter.is_top and kind and noun in OTHER_ONES
        if not parameter.is_text or parameter.top.lower().startswith(("tag", "filter")):
            return None
        if not (is_about_it or ends_in_noun or is_new_name):
            return None
        if kind == "arn":
            return f"+~{parameter.path}"
        # Beside an id, a single name is only the resource's label.
        if is_about_it and (self.place.kind, kind) == ("id", "name") and not parameter.is_list:
            return None
        is_sure = kind and self.is_same_kind(parameter, kind)
        return f"+{parameter.path}" if is_sure else f"!{parameter.path}"

    def fillers(self, parameters: list[Parameter]) -> list[str]:
        """What stands between the place's braces. It is empty if nothing fills the place."""
        listed = exceptions.fillers(self.place.prefix, self.place.name, self.operation)
        tops = {each.path for each in parameters}
        main = [path for path in listed if path.removesuffix(".*") in tops]
        rest = [each for each in parameters if each.path not in main]
        main += filter(None, map(self.as_main, rest))
        rest = [each for each in rest if not self.as_main(each)]
        further = {each: notation for each in rest if (notation := self.as_further(each))}
        if len(further) > MAX_MENTIONS:
            further = {
                each: notation if each.is_top else f"!{each.top}"
                for each, notation in further.items()
            }
        return [*main, *sorted(set(further.values()))] if main else []
