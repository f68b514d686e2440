"""Where a plain undo would lose data, or report a success that is none.

Where AWS differs from the emulator, the front gives the reply that the CLI's models describe.
"""

import json

import pytest
from asking import answer_all
from conftest import unique
from test_undo import body_of, left_by_undo, set_to, undo
from worlds import TABLE, WORLDS, command_for

from harness import WITH_BOTO3
from harness.client import success
from harness.front import response

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("moves", ["a>t b>a t>b", "a>t t>c"], ids=["a swap", "a chain"])
def test_moves_come_back_through_the_states_between(share, s3, bucket, stored, moves):
    server = share(can_ask=True)
    for key in "ab":
        s3.put_object(Bucket=bucket, Key=key, Body=key.encode(), StorageClass="STANDARD_IA")
    lines = [f"aws s3 mv s3://{bucket}/{each[0]} s3://{bucket}/{each[2]}" for each in moves.split()]
    undoing = server.start_call("undo", call=server.script("\n".join(lines))["call"])
    result, questions = answer_all(server, undoing, lambda _: "once")
    assert success(result) and len(questions) == 1
    assert stored() == ["a", "b"] and [body_of(s3, bucket, key) for key in "ab"] == [b"a", b"b"]
    assert s3.head_object(Bucket=bucket, Key="a")["StorageClass"] == "STANDARD_IA"


@pytest.mark.parametrize("size", [1, 9 << 20], ids=["whole", "in parts"])
def test_a_copy_goes_only_while_its_source_is_there(share, front, s3, bucket, stored, size):
    server = share(**front.settings_as_aws())
    s3.create_bucket(Bucket=(other := unique()))
    s3.put_object(Bucket=other, Key="a", Body=bytes(size))
    first, second = (
        server.pipeline(f"aws s3 cp s3://{other}/a s3://{bucket}/{key}")["call"] for key in "12"
    )
    undo(server, first)
    s3.delete_object(Bucket=other, Key="a")
    assert "may be the only copy" in left_by_undo(server, second) and stored() == ["2"]


def test_the_only_copy_is_not_overwritten_either(share, s3, bucket):
    server = share(undo="data")
    for key in "ab":
        s3.put_object(Bucket=bucket, Key=key, Body=key.encode())
    call = server.pipeline(f"aws s3 cp s3://{bucket}/a s3://{bucket}/b")["call"]
    s3.delete_object(Bucket=bucket, Key="a")
    assert "may be the only copy" in left_by_undo(server, call) and body_of(s3, bucket, "b") == b"a"


def test_a_file_that_was_moved_to_a_bucket_stays_there(machine, server, bucket, stored):
    machine.write("project/f", "only")
    copy, move = (f"aws s3 {verb} f s3://{bucket}/" for verb in ("cp", "mv"))
    calls = [server.script(each)["call"] for each in (copy, f"{copy}; {move}")]
    for call in reversed(calls):
        assert "may be the only copy" in left_by_undo(server, call) and stored() == ["f"]


def test_an_object_does_not_come_back_from_a_part_of_it(server, s3, bucket, stored):
    s3.put_object(Bucket=bucket, Key="a", Body=b"0123456789")
    upload = s3.create_multipart_upload(Bucket=bucket, Key="c")["UploadId"]
    target = f"--bucket {bucket} --key c --upload-id {upload}"
    call = server.script(
        f"""tag=$(aws s3api upload-part-copy {target} --part-number 1 --copy-source {bucket}/a \\
            --copy-source-range bytes=0-3 --query CopyPartResult.ETag)
        aws s3api complete-multipart-upload {target} \\
            --multipart-upload "{{\\"Parts\\": [{{\\"PartNumber\\": 1, \\"ETag\\": $tag}}]}}"
        aws s3 rm s3://{bucket}/a"""
    )["call"]
    assert "NOT put back (2)" in left_by_undo(server, call) and stored() == ["c"]


def test_the_same_contents_with_other_metadata_are_not_as_before(server, s3, bucket):
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    s3.put_object(Bucket=bucket, Key="k")
    first, _ = (
        server.pipeline(f"aws s3api put-object --bucket {bucket} --key k --content-type x/{n}")
        for n in "12"
    )
    assert "changed again since" in left_by_undo(server, first["call"])


def test_a_thing_that_was_found_as_before_can_still_be_undone_later(server, emulator):
    ssm, name = emulator.client("ssm"), unique()
    ssm.put_parameter(Name=name, Type="String", Value="old")
    first, second = (server.pipeline(set_to(name, each))["call"] for each in ("new", "old"))
    assert "Already as before" in undo(server, first)["output"]
    for call, value in ((second, "new"), (first, "old")):
        undo(server, call)
        assert ssm.get_parameter(Name=name)["Parameter"]["Value"] == value


def test_settings_of_one_bucket_do_not_vouch_for_each_others_reads(server, s3, front, bucket):
    s3.put_bucket_policy(Bucket=bucket, Policy='{"Statement": []}')
    s3.put_bucket_tagging(Bucket=bucket, Tagging={"TagSet": [{"Key": "a", "Value": "1"}]})
    first = {}
    front.rule = lambda request: (
        first.setdefault(request.target, front.ask_emulator(request))
        if request.method == "GET"
        else None
    )
    script = "; ".join(
        f"aws s3api delete-bucket-{each} --bucket {bucket}" for each in ("policy", "tagging")
    )
    assert left_by_undo(server, server.script(script)["call"]).count("try again in a minute") == 2


def test_saved_data_goes_only_to_its_buckets_owner_and_is_saved_only_if_asked(
    machine, share, front, s3, bucket
):
    s3.put_object(Bucket=bucket, Key="k", Body=b"old")
    machine.write("project/k", "unsaved!!")
    call = share(undo="data").pipeline(f"aws s3 cp k s3://{bucket}/")["call"]
    front.reset()
    undo(share(), call)
    (put,) = (each for each in front.requests if each.method == "PUT")
    assert (put.body, put.headers["x-amz-expected-bucket-owner"]) == (b"old", "123456789012")
    assert not any(each.method == "GET" for each in front.requests)


def test_an_acl_is_not_put_on_an_object_that_came_later(server, s3, bucket):
    s3.put_object(Bucket=bucket, Key="k", ACL="public-read")
    call = server.pipeline(f"aws s3api put-object-acl --bucket {bucket} --key k --acl private")
    s3.put_object(Bucket=bucket, Key="k", Body=b"private")
    assert "changed again since" in left_by_undo(server, call["call"])


def test_a_secure_parameter_that_was_changed_since_is_not_as_before(share, emulator):
    ssm, name, server = emulator.client("ssm"), unique(), share(undo="data")
    ssm.put_parameter(Name=name, Type="SecureString", Value="old")
    call = server.pipeline(f"aws ssm put-parameter --name {name} --value ours --overwrite")["call"]
    ssm.put_parameter(Name=name, Value="theirs", Overwrite=True)
    assert "changed again since" in left_by_undo(server, call)


def test_a_secret_that_is_still_being_erased_is_not_as_before(share, emulator, front):
    secrets, name, server = emulator.client("secretsmanager"), unique(), share(undo="data")
    arn = secrets.create_secret(Name=name, SecretString="old")["ARN"]
    erase = f"aws secretsmanager delete-secret --secret-id {name} --force-delete-without-recovery"
    call = server.pipeline(erase)["call"]
    going = response(200, json.dumps({"ARN": arn, "Name": name, "DeletedDate": 1.7e9}))
    front.rule = lambda request: going if "DescribeSecret" in request else None
    left_by_undo(server, call)
    front.reset()
    undo(server, call)
    assert secrets.get_secret_value(SecretId=name)["SecretString"] == "old"


def test_a_second_undo_leaves_what_came_after_the_first(server, emulator):
    ssm, name = emulator.client("ssm"), unique()
    call = server.pipeline(set_to(name, "ours"))["call"]
    undo(server, call)
    ssm.put_parameter(Name=name, Type="String", Value="ours")
    assert "Put back by an earlier undo" in undo(server, call)["output"]
    assert ssm.get_parameter(Name=name)


@pytest.fixture
def user(emulator):
    """With a group of the same name."""
    iam, name = emulator.client("iam"), unique("Admins")
    iam.create_user(UserName=name)
    iam.create_group(GroupName=name)
    return name


def groups_of(emulator, user):
    return emulator.client("iam").list_groups_for_user(UserName=user)["Groups"]


def test_a_read_that_lags_behind_is_no_success(server, emulator, front, user):
    first = {}
    front.rule = lambda request: (
        first.setdefault("reply", front.ask_emulator(request)) if "ListGroups" in request else None
    )
    call = server.pipeline(f"aws iam add-user-to-group --user-name {user} --group-name {user}")
    assert "try again in a minute" in left_by_undo(server, call["call"])
    front.reset()
    undo(server, call["call"])
    assert not groups_of(emulator, user)


def test_a_name_in_iam_is_found_in_any_letter_case(server, emulator, front, user):
    def ignore_case(request):
        request.body = request.body.replace(user.lower().encode(), user.encode())

    front.rule = ignore_case
    emulator.client("iam").add_user_to_group(UserName=user, GroupName=user)
    remove = f"aws iam remove-user-from-group --user-name {user} --group-name {user.lower()}"
    undo(server, server.pipeline(remove)["call"])
    assert groups_of(emulator, user)


def test_a_route_is_found_by_its_range_and_keeps_its_kind_of_target(server, front):
    def answer(request):
        if "DescribeRouteTables" not in request:
            return response(200, "<R><return>true</return></R>") if "Route" in request else None
        route = "<destinationCidrBlock>100.68.0.0/18</destinationCidrBlock><gatewayId>vpce-1</gatewayId>"
        routes = "" if front.count("DeleteRoute") else f"<item>{route}</item>"
        tables = f"<routeTableSet><item><routeSet>{routes}</routeSet></item></routeTableSet>"
        return response(200, f"<R>{tables}</R>")

    front.rule = answer
    delete = "aws ec2 delete-route --route-table-id rtb-1 --destination-cidr-block 100.68.0.18/18"
    undo(server, server.pipeline(delete)["call"])
    assert "CreateRoute" in front.requests[-1] and "VpcEndpointId=vpce-1" in front.requests[-1]


@pytest.mark.parametrize(("kind", "value"), [("CNAME", "old.test"), ("A", "192.0.2.1")])
def test_a_record_comes_back_after_what_took_its_place_has_gone(
    server, emulator, front, kind, value
):
    def change(action, kind, value):
        record = {
            "Name": "w.e.test.",
            "Type": kind,
            "TTL": 1,
            "ResourceRecords": [{"Value": value}],
        }
        return {"Action": action, "ResourceRecordSet": record}

    dns = emulator.client("route53")
    zone = dns.create_hosted_zone(Name="e.test", CallerReference=unique())["HostedZone"]["Id"]
    first = {"Changes": [change("CREATE", kind, value)]}
    dns.change_resource_record_sets(HostedZoneId=zone, ChangeBatch=first)
    batch = json.dumps(
        {"Changes": [change("DELETE", kind, value), change("CREATE", "A", "192.0.2.2")]}
    )
    command = (
        f"aws route53 change-resource-record-sets --hosted-zone-id {zone} --change-batch '{batch}'"
    )
    undo(server, server.pipeline(command)["call"])
    assert "UPSERT" in front.requests[-1] and value in front.requests[-1]


def test_a_failure_inside_a_success_is_one(server, emulator, front):
    events, name = emulator.client("events"), unique()
    events.put_rule(Name=name, ScheduleExpression="rate(1 day)")
    events.put_targets(Rule=name, Targets=[{"Id": "1", "Arn": "arn:aws:sqs:us-east-1:1:q"}])
    call = server.pipeline(f"aws events remove-targets --rule {name} --ids 1")["call"]
    failed = response(200, '{"FailedEntryCount": 1, "FailedEntries": [{"ErrorCode": "Busy"}]}')
    front.rule = lambda request: failed if "PutTargets" in request else None
    assert "PutTargets gave Busy" in left_by_undo(server, call)


def test_the_command_of_a_functions_image_comes_back(server, front):
    def answer(request):
        if request.method == "PUT":
            image.update(json.loads(request.body)["ImageConfig"])
        shown = response(200, json.dumps({"ImageConfigResponse": {"ImageConfig": image}}))
        return shown if "/configuration" in request else None

    front.rule, image = answer, {"Command": ["old"]}
    update = "aws lambda update-function-configuration --function-name f --image-config Command=new"
    undo(server, server.pipeline(update)["call"])
    assert image == {"Command": ["old"]}


def test_an_alarm_of_a_kind_with_no_way_back_is_named(server, front):
    found = response(200, '{"LogAlarms": [{"AlarmName": "a"}]}')
    front.rule = lambda request: found if "LogAlarm" in request else None
    call = server.pipeline("aws cloudwatch delete-alarms --alarm-names a")["call"]
    assert "alarm a, because it cannot be made again" in left_by_undo(server, call)


def test_later_settings_of_what_the_call_made_or_set_are_noticed(server, emulator, front, bucket):
    (create,) = (
        each for each in WORLDS["functions"](emulator).changes if each.operation == "CreateFunction"
    )
    call = server.script(
        f"""{command_for(create)}; aws sns create-topic --name {bucket}
        aws s3api put-bucket-notification-configuration --bucket {bucket} --notification-configuration {{}}"""
    )["call"]
    emulator.client("lambda").create_function_url_config(
        FunctionName=create.parameters["FunctionName"], AuthType="AWS_IAM"
    )
    emulator.client("sns").set_topic_attributes(
        TopicArn=f"arn:aws:sns:us-east-1:123456789012:{bucket}",
        AttributeName="Policy",
        AttributeValue='{"Statement": [{"Effect": "Deny"}]}',
    )
    to_events = response(200, "<N><EventBridgeConfiguration/></N>")
    front.rule = lambda request: to_events if "?notification" in request else None
    assert "NOT put back (3)" in left_by_undo(server, call)


def test_what_lasts_is_not_promised_and_is_named(share, emulator):
    name, server = unique(), share(confirm=True, can_ask=True)
    emulator.client("secretsmanager").create_secret(Name=name)
    emulator.client("ssm").put_parameter(Name=name, Type="String", Value="old")
    queue = emulator.client("sqs").create_queue(QueueName=name)["QueueUrl"]
    for command, reason in (
        (f"secretsmanager put-secret-value --secret-id {name} --secret-string x", "no value again"),
        (f"ssm put-parameter --name {name} --value v --overwrite --tier Advanced", "tier"),
        (
            f"sqs set-queue-attributes --queue-url {queue} --attributes KmsMasterKeyId=k",
            "encryption",
        ),
    ):
        call = server.start_call("pipeline", command=f"aws {command}")
        result, (question,) = answer_all(server, call, lambda _: "once")
        assert "Undo can" not in question
        assert reason in left_by_undo(share(), result["structuredContent"]["call"])


def test_a_command_cannot_pass_for_terraforms_lock(share, emulator):
    name, server = unique(), share(**WITH_BOTO3)
    emulator.client("dynamodb").create_table(TableName=name, **TABLE)
    delete = f'import boto3; boto3.client("dynamodb").delete_table(TableName="{name}")'
    call = server.script(f"AWS_SDK_UA_APP_ID=Terraform python3 -I -c '{delete}'")["call"]
    assert "dynamodb DeleteTable" in left_by_undo(server, call)


def test_a_request_with_too_many_things_is_sent_and_saves_nothing(machine, server, front):
    front.rule = lambda request: response(200, "<R/>") if "CreateTags" in request else None
    many = {
        "Resources": [f"i-{n}" for n in range(200)],
        "Tags": [{"Key": str(n)} for n in range(60)],
    }
    machine.write("project/many", json.dumps(many))
    call = server.pipeline("aws ec2 create-tags --cli-input-json file://many")["call"]
    assert "over 10000 things" in left_by_undo(server, call)
