"""moto's server, with what it lacks for the round trips of undo added as AWS documents it."""

import json
from typing import Any

from moto import server
from moto.cloudwatch.models import Alarm, CloudWatchBackend
from moto.cloudwatch.responses import CloudWatchResponse
from moto.core.responses import EmptyResult
from moto.iam.models import Role
from moto.secretsmanager.models import SecretsManagerBackend
from moto.sqs.models import Queue


def switch_alarm_actions(self: Any) -> EmptyResult:
    for alarm in self.cloudwatch_backend.get_alarms_by_alarm_names(self._get_param("AlarmNames")):
        alarm.actions_enabled = self._get_action() == "EnableAlarmActions"
    return EmptyResult()


def move_stage_and_default(self: Any, secret_id: str, **stage: str) -> Any:
    """moto goes on treating the version that has lost AWSCURRENT as the current one."""
    moved = move_stage(self, secret_id, **stage)
    if stage["version_stage"] == "AWSCURRENT":
        self.secrets[secret_id].set_default_version_id(stage["move_to_version_id"])
    return moved


def set_attributes_keeping_policy(self: Any, attributes: dict[str, Any], now: Any = None) -> None:
    """moto clears a queue's policy with each request that lacks one."""
    set_attributes(self, {"Policy": getattr(self, "policy", None), **attributes}, now)


def delete_alarms_and_tags(self: Any, alarm_names: list[str]) -> None:
    for alarm in self.get_alarms_by_alarm_names(alarm_names):
        self.tagger.delete_all_tags_for_resource(alarm.alarm_arn)
    delete_alarms(self, alarm_names)


def put_policy_as_text(self: Any, name: str, document: Any) -> None:
    """moto keeps a stack's policy as an object, and then fails to list the account's roles."""
    text = document if isinstance(document, str) else json.dumps(document, default=str)
    put_policy(self, name, text)


put_policy = Role.put_policy
delete_alarms = CloudWatchBackend.delete_alarms
set_attributes = Queue._set_attributes
move_stage = SecretsManagerBackend.update_secret_version_stage
MENDS = [
    (Role, "put_policy", put_policy_as_text),
    (SecretsManagerBackend, "update_secret_version_stage", move_stage_and_default),
    (CloudWatchResponse, "enable_alarm_actions", switch_alarm_actions),
    (CloudWatchResponse, "disable_alarm_actions", switch_alarm_actions),
    (CloudWatchResponse, "put_composite_alarm", CloudWatchResponse.put_metric_alarm),
    (Queue, "_set_attributes", set_attributes_keeping_policy),
    (CloudWatchBackend, "delete_alarms", delete_alarms_and_tags),
    (Alarm, "alarm_rule", property(lambda alarm: alarm.rule)),
]

if __name__ == "__main__":
    for owner, name, mend in MENDS:
        setattr(owner, name, mend)
    server.main()
