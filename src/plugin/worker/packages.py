"""Importing this guards the commands that zip a folder and upload the archive.

They use os.walk(), which silently passes over a folder that it cannot read.
"""

from __future__ import annotations

import contextlib
import copy
import os
from typing import Any

from awscli.customizations.cloudformation import artifact_exporter
from awscli.customizations.codedeploy.push import Push
from awscli.customizations.gamelift.uploadbuild import UploadBuildCommand

from ..run import Original, Refusal, around
from . import grants

PLACEHOLDER_URL = "s3://dry-run/archive"


def refuse_closed_links(folder: str, into_folders: bool = True) -> None:
    for parent, folders, files in os.walk(folder, followlinks=into_folders):
        names = files + [
            name
            for name in folders
            if into_folders or not os.path.islink(os.path.join(parent, name))
        ]
        for path in (os.path.join(parent, name) for name in names):
            target = grants.closed_entry(path)
            if target:
                loss = f"the archive would lack what {path} leads to"
                raise Refusal(grants.describe_closed(target, loss))


class DryUploader:
    """Takes the uploader's place while a template is only being checked."""

    def upload_with_dedup(self, *_: Any) -> str:
        return PLACEHOLDER_URL

    def to_path_style_s3_url(self, *_: Any) -> str:
        return PLACEHOLDER_URL


@around(artifact_exporter, "is_local_folder")
def check_artifact(is_local_folder: Original, path: Any) -> Any:
    if isinstance(path, str):
        grants.refuse_closed_source(path)
    return is_local_folder(path)


@around(artifact_exporter, "zip_and_upload")
def check_folder(zip_and_upload: Original, folder: str, uploader: Any) -> Any:
    refuse_closed_links(folder)
    is_dry = isinstance(uploader, DryUploader)
    return PLACEHOLDER_URL if is_dry else zip_and_upload(folder, uploader)


@around(artifact_exporter.Template, "export")
def check_template(export: Original, template: Any) -> Any:
    """Goes through all artifacts, those of nested stacks too, before the first is uploaded."""
    if grants.READABLE and not isinstance(template.uploader, DryUploader):
        dry = copy.copy(template)
        dry.template_dict, dry.uploader = copy.deepcopy(template.template_dict), DryUploader()
        with contextlib.suppress(Exception):  # the real export meets it again, and reports it
            export(dry)
    return export(template)


# These two follow no link to a folder.
@around(Push, "_run_main")
def check_revision(run_main: Original, command: Any, arguments: Any, *args: Any) -> Any:
    grants.refuse_closed_source(arguments.source)
    refuse_closed_links(arguments.source, into_folders=False)
    return run_main(command, arguments, *args)


@around(UploadBuildCommand, "_run_main")
def check_build(run_main: Original, command: Any, arguments: Any, *args: Any) -> Any:
    grants.refuse_closed_source(arguments.build_root)
    refuse_closed_links(arguments.build_root, into_folders=False)
    return run_main(command, arguments, *args)
