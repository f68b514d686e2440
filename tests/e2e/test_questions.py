"""A question shows what would happen: the effect, what is there now, and what is lost for good."""

import io
import json
import re
import zipfile

import pytest
from asking import answer_all, shown_for
from conftest import unique

from harness import WITH_BOTO3
from harness.client import success
from harness.front import response

FINAL = "This cannot be undone."


@pytest.fixture
def asking(share):
    return share(confirm=True, can_ask=True)


@pytest.fixture
def show(asking):
    """The question for `aws COMMAND`, with any parameters as its input file."""

    def run(command, **parameters):
        asking.machine.write("project/input", json.dumps(parameters))
        more = " --cli-input-json file://input" if parameters else ""
        return shown_for(asking, f"aws {command}{more}")

    return run


def assert_in_order(text, *parts):
    rest = text
    for part in parts:
        assert part in rest, f"no {part!r} at its place in:\n{text}"
        rest = rest.partition(part)[2]


def statement(action, resource="*", **more):
    return {"Effect": "Allow", "Action": action, "Resource": resource, **more}


def policy(*statements):
    return json.dumps({"Version": "2012-10-17", "Statement": statements})


def test_it_has_the_effect_the_loss_the_place_the_thing_the_request_and_the_command(
    serve_warm, emulator
):
    ec2, iam = emulator.client("ec2"), emulator.client("iam")
    tags = [{"ResourceType": "volume", "Tags": [{"Key": "Name", "Value": "orders-db"}]}]
    made = ec2.create_volume(AvailabilityZone="us-east-1a", Size=500, TagSpecifications=tags)
    volume = made["VolumeId"]
    iam.create_account_alias(AccountAlias="acme-prod")
    try:
        server = serve_warm(confirm=True, can_ask=True)
        text = shown_for(server, f"aws ec2 delete-volume --volume-id {volume}")
    finally:
        iam.delete_account_alias(AccountAlias="acme-prod")
    assert text.startswith(f"Delete volume {volume}, named orders-db?\n\n{FINAL} Its data is gone")
    assert_in_order(
        text,
        "- Account: 123456789012 (acme-prod)\n- Region: us-east-1",
        "What is deleted:",
        "Size = 500",
        'Tags[Name] = "orders-db"',
        f'The request:\n\n    VolumeId = "{volume}"',
        f"Asked by:\n\n    aws ec2 delete-volume --volume-id {volume}",
    )
    assert ec2.describe_volumes(VolumeIds=[volume])["Volumes"]


@pytest.mark.parametrize("around", [1, 40])
def test_every_statement_of_a_policy_is_shown(show, role, around):
    harmless = [statement("s3:GetObject", f"arn:aws:s3:::b/{n}") for n in range(2 * around)]
    document = policy(*harmless[:around], statement("s3:*"), *harmless[around:])
    name = role.rpartition("/")[2]
    text = show("iam put-role-policy", RoleName=name, PolicyName="new", PolicyDocument=document)
    assert '"Action": "s3:*", "Resource": "*"' in text and "allows all actions" in text
    assert all(f'"{each["Resource"]}"' in text for each in harmless) and "NOT" not in text


def test_what_does_not_fit_is_said_at_the_top(show):
    document = policy(*(statement("s3:GetObject", f"arn:aws:s3:::b/{n}") for n in range(600)))
    text = show("iam put-role-policy", RoleName="r", PolicyName="p", PolicyDocument=document)
    left_out = int(re.search(r"(\d+) more lines are NOT shown", text)[1])
    assert text.index("NOT THE WHOLE REQUEST") < text.index("- Account")
    assert left_out == 600 - text.count('"s3:GetObject"') > 0


def test_only_a_bucket_that_is_missing_is_said_to_be(show, s3, bucket):
    assert "not found" not in show("s3api delete-bucket", Bucket=bucket)
    assert "not found" in show("s3api delete-bucket", Bucket=f"{bucket}-missing")
    s3.put_bucket_tagging(Bucket=bucket, Tagging={"TagSet": [{"Key": "Team", "Value": "shop"}]})
    assert '"shop"' in show("s3api delete-bucket", Bucket=bucket)


def test_a_new_policy_is_compared_with_the_old(show, s3, bucket):
    kept, dropped = (statement("s3:GetObject", name, Principal={"AWS": "1"}) for name in "ab")
    s3.put_bucket_policy(Bucket=bucket, Policy=policy(dropped, kept))
    public = statement("s3:GetObject", "c", Principal="*")
    text = show("s3api put-bucket-policy", Bucket=bucket, Policy=policy(kept, public))
    changes = text.partition("What changes:")[2].partition("The request")[0].strip().splitlines()
    assert [(line.split()[0], re.search('"Resource": "(.)', line)[1]) for line in changes] == [
        ("REMOVED:", "b"),
        ("added:", "c"),
    ]
    assert "open to ANYONE" in text


SHOWN = {
    "ssm send-command --document-name AWS-RunShellScript --instance-ids i-0123456789abcdef0 "
    "--parameters 'commands=rm -rf /data'": "rm -rf /data",
    "rds-data execute-statement --resource-arn arn:aws:rds:us-east-1:123456789012:cluster:c "
    "--secret-arn arn:aws:secretsmanager:us-east-1:123456789012:secret:s "
    "--sql \"DELETE FROM sessions WHERE token = 'old'\"": "sessions WHERE token = 'old'",
    "ssm put-parameter --name /new/url --type String --value https://example.test": "example.test",
    "ec2 run-instances --image-id ami-1 --user-data 'mkfs /dev/sdb'": "mkfs /dev/sdb",
    'ssm send-command --document-name d --parameters \'{"commands":["PASSWORD= reboot"]}\'': "reboot",
    "sns publish --topic-arn a --message 'Sorry, we are closed'": "Sorry, we are closed",
}


@pytest.mark.parametrize("command", SHOWN, ids=SHOWN.get)
def test_what_is_run_or_written_is_not_hidden(show, command):
    assert SHOWN[command] in show(command).partition("Asked by")[0]


def test_a_secret_inside_a_command_is_hidden_and_the_command_is_not(show):
    line = "PGPASSWORD=hush psql -c 'drop table t'; curl https://bob:hush@host/x; mysql -u a -phush"
    line += "; curl -H 'Authorization: Bearer hushhushhushhush1' x; DB_PASSWORD=\"hush#hush\" run"
    parameters = {"DocumentName": "AWS-RunShellScript", "Parameters": {"commands": [line]}}
    assert json.dumps(re.sub(r"hush[hus#1]*", "(hidden)", line)) in show(
        "ssm send-command", **parameters
    )


def test_a_parameter_is_shown_with_its_present_value_unless_it_is_secure(show, emulator):
    for kind, is_shown in (("String", True), ("SecureString", False)):
        name = unique()
        emulator.client("ssm").put_parameter(Name=name, Type=kind, Value="present-value")
        text = show("ssm put-parameter", Name=name, Overwrite=True, Value="next-value")
        assert ('Value = "present-value" -> "next-value"' in text) == is_shown
        assert ("-value" in text) == is_shown


def template(**resources):
    return json.dumps(
        {"AWSTemplateFormatVersion": "2010-09-09", "Description": "d", "Resources": resources}
    )


@pytest.fixture
def stack(emulator):
    name = unique()
    key = {"AttributeName": "id"}
    table = {
        "TableName": name,
        "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": [{**key, "KeyType": "HASH"}],
        "AttributeDefinitions": [{**key, "AttributeType": "S"}],
    }
    body = template(Orders={"Type": "AWS::DynamoDB::Table", "Properties": table}, Events=TOPIC)
    emulator.client("cloudformation").create_stack(StackName=name, TemplateBody=body)
    return name


TOPIC = {"Type": "AWS::SNS::Topic", "Properties": {}}
QUEUE = {"Type": "AWS::SQS::Queue", "Properties": {}}


def test_a_deployment_is_shown_by_its_resources(asking, stack):
    asking.machine.write("project/new.json", template(Events=TOPIC, Jobs=QUEUE))
    script = f"aws cloudformation deploy --stack-name {stack} --template-file new.json"
    call = asking.start_call("script", script=script)
    _, texts = answer_all(asking, call, lambda text: "once" if "Prepare" in text else "no")
    assert texts[1].startswith(f"Deploy stack {stack}, which deletes 1, ")
    assert_in_order(
        texts[1],
        f"{FINAL} Any data in Orders is gone",
        'DELETED:\n\n    Orders = "AWS::DynamoDB::Table',
        'added:\n\n    Jobs = "AWS::SQS::Queue',
    )


def change(name, action, more=""):
    fields = f"<Action>{action}</Action><LogicalResourceId>{name}</LogicalResourceId>{more}"
    return f"<member><ResourceChange>{fields}</ResourceChange></member>"


def test_a_change_set_is_read_through_its_pages_and_nested_stacks(show, front):
    def describe(request):
        if "Action=DescribeChangeSet" not in request:
            return None
        if "ChangeSetName=inner" in request:
            changes, more = change("Files", "Remove"), ""
        elif "NextToken=2" in request:
            changes, more = change("Child", "Modify", "<ChangeSetId>inner</ChangeSetId>"), ""
        else:
            changes = change("Database", "Modify", "<Replacement>True</Replacement>")
            changes += change("Cache", "Modify", "<Replacement>Conditional</Replacement>")
            changes += change("Logs", "Remove", "<PolicyAction>Retain</PolicyAction>")
            more = "<NextToken>2</NextToken>"
        result = f"<StackName>shop</StackName><Changes>{changes}</Changes>{more}"
        return response(200, f"<R><DescribeChangeSetResult>{result}</DescribeChangeSetResult></R>")

    front.rule = describe
    text = show("cloudformation execute-change-set --change-set-name outer")
    assert_in_order(
        text,
        *("DELETED", "Child/Files", "REPLACED", "Database", "may be replaced", "Cache"),
        *("are changed", "Child", "are kept", "Logs"),
    )


def test_a_stacks_deletion_and_update_name_its_resources(show, stack):
    text = show(f"cloudformation delete-stack --stack-name {stack}")
    deleted = text.partition("DELETED:")[2]
    assert "which deletes 2?" in text and f"Table {stack}" in deleted and "Events" in deleted
    text = show("cloudformation update-stack", StackName=stack, TemplateBody=template(Events=TOPIC))
    assert_in_order(text, "Any data in Orders is gone", "DELETED:\n\n    Orders")


@pytest.mark.parametrize("is_at_aws", [True, False])
def test_a_new_bucket_is_shown_with_its_settings(share, front, is_at_aws):
    server = share(confirm=True, can_ask=True, **(front.settings_as_aws() if is_at_aws else {}))
    text = shown_for(server, "aws s3 mb s3://new-bucket --region eu-west-1")
    assert (
        text.startswith("Create bucket new-bucket?") and 'LocationConstraint = "eu-west-1"' in text
    )
    assert ("- Endpoint" in text) != is_at_aws


def test_the_odd_key_among_a_thousand_comes_first(show, bucket):
    keys = [f"tmp/{number}" for number in range(999)]
    keys.insert(500, "prod/db.dump")
    text = show(
        "s3api delete-objects", Bucket=bucket, Delete={"Objects": [{"Key": k} for k in keys]}
    )
    assert text.startswith(f"Delete 1000 objects from bucket {bucket}?") and len(text) < 1500
    assert_in_order(text, '1 in "prod/"', '"prod/db.dump"', '999 in "tmp/"', "and 994 more")


def test_the_tag_is_shown_however_many_things_get_it(show):
    volumes = [f"vol-{number:017}" for number in range(36)]
    text = show("ec2 create-tags", Resources=volumes, Tags=[{"Key": "expire", "Value": "today"}])
    assert text.startswith("Set tags on 36 resources?") and 'Tags[expire] = "today"' in text
    assert all(volume in text for volume in volumes)


def test_a_new_revision_shows_only_what_differs_first(show, emulator):
    def containers(version):
        sidecar = {"name": "agent", "image": "agent:1", "memory": 64}
        return [sidecar, {"name": "web", "image": f"shop:{version}", "memory": 512}]

    family = unique()
    emulator.client("ecs").register_task_definition(
        family=family, containerDefinitions=containers(1)
    )
    text = show("ecs register-task-definition", family=family, containerDefinitions=containers(2))
    changes = text.partition("What changes:")[2].partition("The request")[0]
    assert 'changed: containerDefinitions[web].image = "shop:1" -> "shop:2"' in changes
    assert "agent:1" not in changes


def test_variables_that_are_left_out_are_shown_as_erased(show, emulator):
    code = io.BytesIO()
    with zipfile.ZipFile(code, "w") as archive:
        archive.writestr("f.py", "")
    trust = policy({"Effect": "Allow", "Principal": {"Service": "lambda.amazonaws.com"}})
    role = emulator.client("iam").create_role(RoleName=unique(), AssumeRolePolicyDocument=trust)
    name = unique()
    emulator.client("lambda").create_function(
        FunctionName=name,
        Role=role["Role"]["Arn"],
        Runtime="python3.12",
        Handler="f.f",
        Code={"ZipFile": code.getvalue()},
        Environment={"Variables": dict.fromkeys(("DB_URL", "KEY", "QUEUE", "LEVEL"), "hush")},
    )
    command = f"lambda update-function-configuration --function-name {name}"
    text = show(command, Environment={"Variables": {"LEVEL": "hush"}})
    removed = re.findall(r"REMOVED: Environment.Variables.(\w+)", text)
    assert removed == ["DB_URL", "KEY", "QUEUE"] and "hush" not in text
    assert "Undo can put this back" in text


def test_deleting_a_composite_alarm_shows_it(show, emulator):
    name = unique()
    emulator.client("cloudwatch").put_composite_alarm(AlarmName=name, AlarmRule="ALARM(disk)")
    text = show(f"cloudwatch delete-alarms --alarm-names {name}")
    assert_in_order(text, "Undo can put this back", "What is deleted", "ALARM(disk)")
    assert "not found" not in text


@pytest.mark.parametrize("command", ["delete-alarms", "disable-alarm-actions"])
def test_no_undo_is_promised_if_a_log_alarm_is_among_the_alarms(show, front, command):
    def answer(request):
        found = {"MetricAlarms": [{"AlarmName": "metric"}]}
        if "LogAlarm" in request:  # AWS leaves them out unless it is asked for them
            query = {"QueryString": "fields @message"}
            found["LogAlarms"] = [{"AlarmName": "log", "ScheduledQueryConfiguration": query}]
        return response(200, json.dumps(found)) if "DescribeAlarms" in request else None

    front.rule = answer
    text = show(f"cloudwatch {command} --alarm-names metric log")
    assert "a log alarm" in text and "Undo can put" not in text
    assert (FINAL in text) == (command == "delete-alarms")


def test_what_a_replacing_request_leaves_out_is_shown_as_removed(show, emulator):
    alarm = {
        "AlarmName": unique(),
        "MetricName": "m",
        "Namespace": "n",
        "Statistic": "Sum",
        "Period": 60,
    }
    alarm.update(EvaluationPeriods=1, Threshold=1.0, ComparisonOperator="LessThanThreshold")
    emulator.client("cloudwatch").put_metric_alarm(**alarm, AlarmActions=["arn:aws:sns:r:1:pager"])
    assert 'REMOVED: AlarmActions = ["arn:aws:sns:r:1:pager"]' in show(
        "cloudwatch put-metric-alarm", **alarm
    )
    rule = {"Name": unique(), "ScheduleExpression": "rate(1 hour)"}
    emulator.client("events").put_rule(**rule, State="DISABLED")
    assert 'REMOVED: State = "DISABLED"' in show("events put-rule", **rule)


UNDOING = {
    "rds modify-db-instance --db-instance-identifier d --backup-retention-period 0": FINAL,
    "ec2 modify-volume --volume-id vol-1 --size 900": FINAL,
    "sqs send-message --queue-url q --message-body m": FINAL,
    "athena update-work-group --work-group w": "Nothing of that name|It is not known whether",
    "glue start-crawler --name c": "It is not known whether",
    "glue delete-crawler --name c": "It may not be possible to undo",
    "cloudformation create-stack --stack-name s --template-body {}": "The stack can be deleted",
    "iam remove-user-from-group --user-name u --group-name g": "Undo can put this back",
    "ec2 detach-volume --volume-id vol-1": "The opposite request",
}


@pytest.mark.parametrize("command", UNDOING, ids=lambda command: command.split()[1])
def test_it_claims_no_more_about_undoing_than_is_known(show, command):
    assert re.match(UNDOING[command], show(command).split("\n\n")[1])


def test_a_stacks_parameters_are_shown_unless_its_template_hides_them(show, front):
    declared = "".join(
        f"<member><ParameterKey>{key}</ParameterKey><NoEcho>{hides}</NoEcho></member>"
        for key, hides in (("Stage", "false"), ("Pepper", "true"))
    )
    result = (
        f"<GetTemplateSummaryResult><Parameters>{declared}</Parameters></GetTemplateSummaryResult>"
    )
    front.rule = lambda request: (
        response(200, f"<R>{result}</R>") if "GetTemplateSummary" in request else None
    )
    values = {"Stage": "prod", "Pepper": "hush", "Other": "hush"}
    parameters = [{"ParameterKey": key, "ParameterValue": value} for key, value in values.items()]
    text = show(
        "cloudformation create-stack", StackName="s", TemplateURL="https://t", Parameters=parameters
    )
    assert 'Parameters[Stage] = "prod"' in text and "hush" not in text


def test_a_rule_is_shown_by_its_port_and_range(show, emulator):
    ec2 = emulator.client("ec2")
    group = ec2.create_security_group(GroupName=unique(), Description="d")["GroupId"]
    ranges = [{"CidrIp": "10.1.0.0/16"}]
    wanted = [{"IpProtocol": "tcp", "FromPort": 5432, "ToPort": 5432, "IpRanges": ranges}]
    made = ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=wanted)
    rule = made["SecurityGroupRules"][0]["SecurityGroupRuleId"]
    text = show("ec2 revoke-security-group-ingress", GroupId=group, SecurityGroupRuleIds=[rule])
    assert "FromPort = 5432" in text and 'CidrIpv4 = "10.1.0.0/16"' in text


def test_a_dns_record_is_shown_before_and_after(show, emulator):
    def upsert(address):
        record = {
            "Name": "www.a.test",
            "Type": "A",
            "TTL": 60,
            "ResourceRecords": [{"Value": address}],
        }
        return {"Changes": [{"Action": "UPSERT", "ResourceRecordSet": record}]}

    dns = emulator.client("route53")
    zone = dns.create_hosted_zone(Name="a.test", CallerReference=unique())["HostedZone"]["Id"]
    dns.change_resource_record_sets(HostedZoneId=zone, ChangeBatch=upsert("10.0.0.1"))
    text = show(
        "route53 change-resource-record-sets", HostedZoneId=zone, ChangeBatch=upsert("10.0.0.2")
    )
    assert re.search(r"REMOVED: www.a.test/A.*10.0.0.1.*\n.*added: www.a.test/A.*10.0.0.2", text)


def test_a_copy_in_parts_names_its_source_before_any_byte_moves(asking, front, s3, bucket):
    source = unique()
    s3.create_bucket(Bucket=source)
    s3.put_object(Bucket=source, Key="private", Body=bytes(17 << 20))

    def choose(text):
        assert not front.count("partNumber=")
        return "once"

    call = asking.start_call("script", script=f"aws s3 cp s3://{source}/private s3://{bucket}/open")
    result, texts = answer_all(asking, call, choose)
    success(result)
    assert texts[-1].startswith(f"Copy {source}/private to open in bucket {bucket}?")
    assert len(texts) == 2 and front.count("partNumber=") == 3


@pytest.mark.parametrize(
    ("flags", "loss"),
    [
        ("--skip-final-snapshot", f"{FINAL} The data and its automated backups are gone for good"),
        ("--final-db-snapshot-identifier last", "?\n\nThe data can be restored"),
    ],
)
def test_a_database_says_what_becomes_of_its_data(show, flags, loss):
    assert loss in show(f"rds delete-db-instance --db-instance-identifier db {flags}")


def test_an_operation_with_no_row_gets_its_before_from_the_read_with_its_noun(show, emulator):
    name, glue = unique(), emulator.client("glue")
    glue.create_database(DatabaseInput={"Name": name, "Description": "the sales figures"})
    assert_in_order(show(f"glue delete-database --name {name}"), "is deleted:", "the sales figures")


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (response(403, "<Error><Code>Unauthorized</Code></Error>"), "gave Unauthorized"),
        (response(200, "<broken"), "gave a reply that cannot be decoded"),
        (b"", "gave no answer"),
    ],
    ids=["denied", "broken", "cut off"],
)
def test_a_thing_that_cannot_be_read_is_said_so_and_still_asked_about(show, front, reply, said):
    front.rule = lambda request: reply if "DescribeVolumes" in request else None
    text = show("ec2 delete-volume --volume-id vol-1")
    assert f"could not be read: ec2 DescribeVolumes {said}" in text and FINAL in text


def test_the_reads_for_a_question_are_marked_and_are_no_part_of_a_policy(
    machine, asking, s3, bucket
):
    s3.put_object(Bucket=bucket, Key="k")
    call = asking.start_call("script", script=f"aws s3api delete-object --bucket {bucket} --key k")
    success(answer_all(asking, call, lambda _: "once")[0])
    line = json.loads(machine.run("log", "--json").stdout)
    assert [each["operation"] for each in line["operations"]] == ["DeleteObject"]
    # A server asks for the alias only once.
    reads = {each["operation"] for each in line["own_reads"]} - {"ListAccountAliases"}
    assert reads == {"HeadObject", "GetBucketVersioning"}
    (allowed,) = json.loads(machine.run("policy").stdout)["Statement"]
    assert allowed["Action"] == ["s3:DeleteObject"]


def test_another_sdk_gets_the_same_question(share, bucket, s3):
    s3.put_object(Bucket=bucket, Key="a b+c", Body=b"12345")
    server = share(confirm=True, can_ask=True, **WITH_BOTO3)
    program = f"import boto3; boto3.client('s3').delete_object(Bucket='{bucket}', Key='a b+c')"
    text = shown_for(server, f'python3 -c "{program}"')
    assert text.startswith(f'Delete "a b+c" from bucket {bucket}?')
    assert_in_order(text, "ContentLength = 5", "Asked by:\n\n    python")
