"""The templates of an operation's ARNs, and of the further actions that it needs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from . import exceptions
from .exceptions import matches
from .matching import Matcher, Place, split_kind, squeezed
from .sources import (
    Parameter,
    ResourceType,
    Service,
    access_level,
    resource_types,
    tagging_actions,
)

Rows = dict[str, list[str]]  # a template, and the operations that have it
PLACE = re.compile(r"\$\{([^}]*)\}")
ON_ANY_RESOURCE = re.compile(
    "(Tag|Untag)Resource|(List|Get|Add|Remove|Create|Delete|Describe)Tags(ForResource|ToResource"
    "|FromResource|OfResource)?|(Get|Put|Delete|Describe)ResourcePolicy"
)
ANY_RESOURCE = re.compile("(resource)?arn(s|list)?|resource(name|id)?")
OWNER = re.compile("(registry|catalog)id|(domain|mesh)owner")
MAYBE_OWNER = re.compile(".*(account(ids?)?|owner(id)?|registryid|catalogid)")
REGION = re.compile(".*region(s|name)?")
TAGS = ("tags", "taglist", "tagspecifications", "tagspecification", "resourcetags", "tagsmap")
ROLE = re.compile(".*role(arn)?s?")


@dataclass
class Operation:
    name: str
    prefix: str
    parameters: list[Parameter]

    def texts(self, pattern: re.Pattern[str]) -> list[Parameter]:
        return [each for each in self.parameters if each.is_text and pattern.fullmatch(each.name)]


def unless_given(main: list[Parameter], others: list[Parameter]) -> str:
    """A region or an account, which is the request's own unless one of these says otherwise."""
    widening = sorted({f"!{each.top}" for each in others if each not in main})
    fillers = [each.path for each in main] + widening
    return "{" + ",".join(fillers) + "}" if fillers else "%"


def region_of(operation: Operation, written: str) -> str:
    if not PLACE.fullmatch(written):
        return written
    regions = [each for each in operation.parameters if REGION.fullmatch(each.name)]
    return unless_given([], regions)


def account_of(operation: Operation, kind: ResourceType, written: str) -> str:
    if not PLACE.fullmatch(written):
        return written
    if exceptions.may_be_anothers(kind.form.split(":")[2], kind.name):
        return "*"
    owners = [each for each in operation.texts(OWNER) if each.is_top]
    maybe = [each for each in operation.texts(MAYBE_OWNER) if each.is_top or OWNER.match(each.name)]
    return unless_given(owners, maybe)


def resource_of(operation: Operation, kind: ResourceType, written: str) -> str:
    def filled(found: re.Match[str]) -> str:
        before, after = written[: found.start()], written[found.end() :]
        # In ou-${Id}, the id that a caller gives has the ou- too.
        if before[-1:] not in "/:" or (after[:1] not in "/:" and not after.startswith("-?")):
            return "*"
        is_last = not PLACE.search(after)
        # In bot/${BotId}/${VersionId}, only the first place is the bot's.
        earlier = {split_kind(name)[0] for name in PLACE.findall(before)}
        is_the_types = is_last and squeezed(kind.name) not in earlier
        place = Place(operation.prefix, found[1], kind.name if is_the_types else "", is_last)
        fillers = Matcher(place, operation.name).fillers(operation.parameters)
        return "{" + ",".join(fillers) + "}" if fillers else "*"

    return PLACE.sub(filled, written)


def templates_of_type(operation: Operation, kind: ResourceType) -> Iterator[str]:
    _, _, service, region, account, resource = kind.form.split(":", 5)
    forms = exceptions.FORMS.get(f"{service}:{kind.name}", resource).split()
    if service == "iam" and re.search(r"Name(WithPath)?\}$|WithPath\}$", resource):
        forms.append(resource.replace("/", "/*/", 1))  # a request does not give the path
    head = f":{PLACE.sub('*', service)}:{region_of(operation, region)}"
    for form in forms:
        filled = resource_of(operation, kind, form)
        # Of a type that nothing identifies, the request may use a resource of any owner.
        is_open = "*" in filled and "{" not in filled and PLACE.fullmatch(account)
        yield f"{head}:{'*' if is_open else account_of(operation, kind, account)}:{filled}"


def template_of_api_gateway(service: Service, operation: str) -> str:
    """Its resource is the request's path."""
    facts = service.operations[operation]
    members = service.shapes[facts["input"]["shape"]]["members"]
    names = {member.get("locationName", name): name for name, member in members.items()}
    path = facts["http"]["requestUri"].partition("?")[0].removeprefix("/v2")
    return ":apigateway:%::" + re.sub(r"\{(.*?)\+?\}", lambda found: f"{{{names[found[1]]}}}", path)


def templates_of(operation: Operation, actions: list[str]) -> list[str]:
    kinds = list(dict.fromkeys(kind for action in actions for kind in resource_types(action)))
    if not all(map(resource_types, actions)) or any(kind.form.count(":") < 5 for kind in kinds):
        return []
    anything = [each for each in operation.texts(ANY_RESOURCE) if each.is_top and each.is_required]
    if ON_ANY_RESOURCE.fullmatch(operation.name) and len(anything) == 1:
        return [] if operation.prefix in exceptions.CHECKS_PARENTS else [f"={anything[0].path}"]
    found = [template for kind in kinds for template in templates_of_type(operation, kind)]
    resources = [template.split(":", 4)[4] for template in found]
    is_narrow = any("{" in each for each in resources) or not any("*" in each for each in resources)
    return list(dict.fromkeys(found)) if is_narrow else []


def needs_of(operation: Operation, actions: list[str]) -> Iterator[str]:
    if all(access_level(action) in ("Read", "List") for action in actions):
        return
    taggers = tagging_actions(operation.prefix)
    kinds = {kind for action in actions for kind in resource_types(action)}
    fitting = [each for each in taggers if kinds & set(resource_types(each))]
    for parameter in operation.parameters:
        if parameter.is_top and parameter.name in TAGS and "tag" not in operation.name.lower():
            for action in fitting or [each for each in taggers if each.endswith(":TagResource")]:
                yield f"+{action}?{parameter.path}"
    roles = ",".join(f"~{each.path}" for each in operation.texts(ROLE))
    if roles and operation.prefix not in exceptions.PASS_NO_ROLE:
        yield f"+iam:PassRole>:iam::*:role/{{{roles}}}"


def listed_for(service: str, operation: str) -> list[str]:
    return [
        template
        for patterns, templates in exceptions.TEMPLATES.get(service, {}).items()
        if matches(operation, patterns)
        for template in templates.split()
    ]


def derived_for(service: Service, name: str, actions: list[str]) -> list[str]:
    if not actions or service.name == "s3":  # src/model/arns_s3.c has its ARNs
        return []
    if re.fullmatch("apigateway:[A-Z]+", actions[0]):
        return [template_of_api_gateway(service, name)]
    operation = Operation(name, actions[0].partition(":")[0], service.parameters(name))
    return [*templates_of(operation, actions), *needs_of(operation, actions)]


def rows_of(service: Service, actions: dict[str, list[str]]) -> Rows:
    rows: Rows = defaultdict(list)
    for name in service.operations:
        listed, derived = listed_for(service.name, name), derived_for(service, name, actions[name])
        is_unsure = matches(name, exceptions.HAVE_UNNAMED_RESOURCES.get(service.name, ""))
        if is_unsure or any(not template.startswith("+") for template in listed):
            derived = [template for template in derived if template.startswith("+")]
        for template in dict.fromkeys(derived + listed):
            rows[template].append(name)
    return rows
