"""Keeps an upload from losing what stands behind a link that leads out of the grants.

The CLI skips such a link with a warning, and `sync --delete` then removes the link's objects. So
the source is walked first, with the CLI's own walk and filters. Another program's entry in /tmp is
treated as such a link.
"""

from __future__ import annotations

import os
from typing import Any, Callable

from awscli.customizations.s3.fileformat import FileFormat
from awscli.customizations.s3.filegenerator import FileGenerator, FileStat
from awscli.customizations.s3.filters import create_filter
from awscli.customizations.s3.utils import create_warning, find_dest_path_comp_key

from ..run import Refusal, around
from . import grants

# During a sync with --delete, the closed links that were found to stand for no object.
harmless_links: set[str] | None = None


def describe_loss(link: str) -> str:
    return grants.describe_closed(
        os.path.realpath(link),
        f"--delete would remove the objects of {link}, which leads there. To leave them "
        "alone, end the command with an --exclude that covers it",
    )


class LinkFinder(FileGenerator):  # type: ignore[misc]
    """Walks as the CLI will, but opens no file, and collects the closed links."""

    def __init__(self, follows_links: bool) -> None:
        super().__init__(None, "", follow_symlinks=follows_links)
        self.closed_links: list[str] = []

    def triggers_warning(self, path: str) -> bool:
        if grants.closed_entry(path):
            self.closed_links.append(path.rstrip("/"))
            return True
        return not os.path.isdir(path) or bool(super().triggers_warning(path))


def would_lose_objects(link: str, files: Any, parameters: dict[str, Any], client: Any) -> bool:
    filters = create_filter(parameters)
    if os.path.exists(link):
        inside = FileStat(link + "/file" if os.path.isdir(link) else link, src_type="local")
        if any(filters.call([inside])):
            return True
    # What lies behind the link cannot be seen, but the objects that came from there can.
    key, _ = find_dest_path_comp_key(files, link)
    payer = {"RequestPayer": parameters["request_payer"]} if parameters.get("request_payer") else {}
    lister = FileGenerator(client, "", request_parameters={"ListObjectsV2": payer})
    objects = (
        FileStat(path, src_type="s3")
        for path, _ in lister.list_objects(key, True)
        if (path + "/").startswith(key + "/")
    )
    return any(filters.call(objects))


def check_before_upload(parameters: dict[str, Any], client: Any) -> None:
    global harmless_links
    harmless_links = None
    if not (grants.READABLE and parameters.get("delete")):
        return
    files = FileFormat().format(parameters["src"], parameters["dest"], parameters)
    finder = LinkFinder(parameters["follow_symlinks"])
    for _ in finder.list_files(files["src"]["path"], True):
        pass
    for link in finder.closed_links:
        if would_lose_objects(link, files, parameters, client):
            raise Refusal(describe_loss(link))
    harmless_links = set(finder.closed_links)


@around(FileGenerator, "triggers_warning")
def check_during_upload(original: Callable[..., bool], walker: Any, path: str) -> bool:
    """Catches a link that was made after the check, and one to a folder that is partly granted."""
    if walker.operation_name != "upload" or not grants.closed_entry(path):
        return original(walker, path)
    if harmless_links is not None and path.rstrip("/") not in harmless_links:
        raise RuntimeError(describe_loss(path))
    if not original(walker, path):
        walker.result_queue.put(create_warning(path, "File/Directory is not readable."))
    return True
