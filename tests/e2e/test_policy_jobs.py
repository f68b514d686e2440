"""The policy for a job allows each of its requests and denies their neighbours, as judged by
@cloud-copilot/iam-simulate. What IAM is asked for each job is model-labelled, and is not taken from
the program's output.
"""

import json
import re
import subprocess
from pathlib import Path

import credential_sources as sources
import pytest

from harness import CACHE, NODE
from harness.front import response
from harness.machine import Machine

OWN, OTHER = "123456789012", "444455556666"
ROLE = f"arn:aws:iam::{OWN}:role/worker"
EXPRESS = "fast--use1-az4--x-s3"
TRANSACTION = [
    {"Put": {"TableName": "orders", "Item": {"id": {"S": "1"}}}},
    {"Delete": {"TableName": "carts", "Key": {"id": {"S": "1"}}}},
]

# Each job is its commands, and then what IAM must allow (+) and deny (-). In an ARN, @ stands for
# the region and the account, and arn:aws: is left out. The simulator takes no document without an
# account, as AWS's own are, so another account stands in for none.
JOBS = f"""
aws ec2 delete-volume --volume-id vol-1
+ ec2:DeleteVolume ec2:@:volume/vol-1
- ec2:DeleteVolume ec2:@:volume/vol-2

aws ec2 run-instances --image-id ami-1 --subnet-id subnet-1 --key-name me \
    --tag-specifications 'ResourceType=instance,Tags=[{{Key=a,Value=b}}]'
+ ec2:RunInstances ec2:us-east-1::image/ami-1
+ ec2:RunInstances ec2:us-east-1:{OTHER}:subnet/subnet-1
+ ec2:RunInstances ec2:@:key-pair/me
+ ec2:RunInstances ec2:@:instance/i-new
+ ec2:RunInstances ec2:@:volume/vol-new
+ ec2:RunInstances ec2:@:network-interface/eni-new
+ ec2:RunInstances ec2:@:security-group/sg-default
+ ec2:CreateTags ec2:@:instance/i-new
- ec2:RunInstances ec2:us-east-1::image/ami-2
- ec2:RunInstances ec2:@:subnet/subnet-2

aws ec2 stop-instances --instance-ids i-1 i-2; aws ec2 create-tags --resources i-1 --tags Key=a
+ ec2:StopInstances ec2:@:instance/i-2
+ ec2:CreateTags ec2:@:instance/i-1
- ec2:CreateTags ec2:@:instance/i-2
- ec2:TerminateInstances ec2:@:instance/i-1

aws rds modify-db-instance --db-instance-identifier Shop --new-db-instance-identifier store
+ rds:ModifyDBInstance rds:@:db:shop
+ rds:ModifyDBInstance rds:@:db:store
+ rds:ModifyDBInstance rds:@:pg:default.mysql8.0
- rds:ModifyDBInstance rds:@:db:billing

aws ssm send-command --document-name AWS-RunShellScript --instance-ids i-1 --parameters commands=ls
+ ssm:SendCommand ssm:us-east-1:{OTHER}:document/AWS-RunShellScript
+ ssm:SendCommand ec2:@:instance/i-1
- ssm:SendCommand ec2:@:instance/i-2
- ssm:SendCommand ssm:us-east-1:{OTHER}:document/AWS-RunPowerShellScript

aws ssm get-parameters --names /app/colour size
+ ssm:GetParameters ssm:@:parameter/app/colour
+ ssm:GetParameters ssm:@:parameter/size
- ssm:GetParameters ssm:@:parameter/app/password

aws dynamodb batch-write-item --request-items '{{"orders": [{{"DeleteRequest": {{"Key": {{}}}}}}]}}'
aws dynamodb query --table-name carts --index-name by-user
+ dynamodb:BatchWriteItem dynamodb:@:table/orders
+ dynamodb:Query dynamodb:@:table/carts/index/by-user
- dynamodb:BatchWriteItem dynamodb:@:table/carts

aws dynamodb transact-write-items --transact-items '{json.dumps(TRANSACTION)}'
+ dynamodb:PutItem dynamodb:@:table/orders
+ dynamodb:DeleteItem dynamodb:@:table/carts
- dynamodb:DeleteItem dynamodb:@:table/orders

aws s3api put-object --bucket site --key a --acl public-read --tagging a=b --object-lock-legal-hold-status ON
+ s3:PutObject s3:::site/a
+ s3:PutObjectAcl s3:::site/a
+ s3:PutObjectTagging s3:::site/a
+ s3:PutObjectLegalHold s3:::site/a
- s3:PutObjectAcl s3:::site/b
- s3:PutObjectRetention s3:::site/a

aws s3api copy-object --copy-source 'from/a?versionId=1' --bucket to --key b
+ s3:GetObjectVersion s3:::from/a
+ s3:GetObjectVersionTagging s3:::from/a
+ s3:PutObject s3:::to/b
+ s3:PutObjectTagging s3:::to/b
- s3:PutObject s3:::from/a

aws s3api create-bucket --bucket vault --object-lock-enabled-for-bucket --object-ownership ObjectWriter
+ s3:CreateBucket s3:::vault
+ s3:PutBucketObjectLockConfiguration s3:::vault
+ s3:PutBucketVersioning s3:::vault
+ s3:PutBucketOwnershipControls s3:::vault
- s3:PutBucketAcl s3:::vault

mkdir -p many; for n in $(seq 60); do echo > many/$n; done; aws s3 cp --recursive many s3://site/tmp/
+ s3:PutObject s3:::site/tmp/1
+ s3:PutObject s3:::site/tmp/60
- s3:PutObject s3:::site/index.html

aws s3api put-object --bucket {EXPRESS} --key a/b; aws s3api delete-bucket-policy --bucket {EXPRESS}
+ s3express:CreateSession s3express:@:bucket/{EXPRESS}
+ s3express:DeleteBucketPolicy s3express:@:bucket/{EXPRESS}
- s3express:CreateSession s3express:@:bucket/other--use1-az4--x-s3
- s3:PutObject s3:::site/a/b

aws ecr batch-delete-image --registry-id {OTHER} --repository-name team/web --image-ids imageTag=old
+ ecr:BatchDeleteImage ecr:us-east-1:{OTHER}:repository/team/web
- ecr:BatchDeleteImage ecr:@:repository/team/web

echo {{}} > api; aws apigateway import-rest-api --body fileb://api
aws apigateway delete-stage --rest-api-id a1 --stage-name dev
+ apigateway:POST apigateway:us-east-1::/restapis
+ apigateway:DELETE apigateway:us-east-1::/restapis/a1/stages/dev
- apigateway:DELETE apigateway:us-east-1::/restapis/a1/stages/prod

aws lambda create-function --function-name report --role {ROLE} --code S3Bucket=code --tags a=b
aws lambda invoke --function-name report --qualifier live out
+ lambda:CreateFunction lambda:@:function:report
+ lambda:TagResource lambda:@:function:report
+ lambda:InvokeFunction lambda:@:function:report:live
+ iam:PassRole iam::{OWN}:role/worker
- iam:PassRole iam::{OWN}:role/admin
- lambda:InvokeFunction lambda:@:function:reporter

aws iam attach-role-policy --role-name worker --policy-arn arn:aws:iam::aws:policy/ReadOnlyAccess
+ iam:AttachRolePolicy iam::{OWN}:role/service-role/worker
- iam:AttachRolePolicy iam::{OWN}:role/admin

aws glue get-table --catalog-id {OTHER} --database-name sales --name Orders
+ glue:GetTable glue:us-east-1:{OTHER}:catalog
+ glue:GetTable glue:us-east-1:{OTHER}:database/sales
+ glue:GetTable glue:us-east-1:{OTHER}:table/sales/orders
- glue:GetTable glue:us-east-1:{OTHER}:table/sales/people

aws ecs update-service --cluster arn:aws:ecs:us-east-1:{OWN}:cluster/main --service web --desired-count 2
+ ecs:UpdateService ecs:@:service/main/web
- ecs:UpdateService ecs:@:service/main/db

aws secretsmanager get-secret-value --secret-id prod/db; aws kms disable-key --key-id 1234abcd
+ secretsmanager:GetSecretValue secretsmanager:@:secret:prod/db-AbC123
+ kms:DisableKey kms:@:key/1234abcd
- secretsmanager:GetSecretValue secretsmanager:@:secret:prod/db-admin-AbC123
- kms:DisableKey kms:@:key/5678abcd

aws sqs purge-queue --queue-url https://sqs.us-east-1.amazonaws.com/{OTHER}/work
aws sns publish --topic-arn arn:aws:sns:us-east-1:{OWN}:news --message hello
+ sqs:PurgeQueue sqs:us-east-1:{OTHER}:work
+ sns:Publish sns:@:news
- sqs:PurgeQueue sqs:@:work
- sns:Publish sns:@:alerts

aws logs get-log-events --log-group-name /app/web --log-stream-name '[$LATEST]1'
aws events put-rule --name nightly --schedule-expression 'rate(1 day)'
+ logs:GetLogEvents logs:@:log-group:/app/web:log-stream:[$LATEST]1
+ events:PutRule events:@:rule/nightly
- logs:GetLogEvents logs:@:log-group:/app/db:log-stream:[$LATEST]1
- events:PutRule events:@:rule/hourly

aws cloudformation delete-stack --stack-name web
aws autoscaling set-desired-capacity --auto-scaling-group-name web --desired-capacity 1
+ cloudformation:DeleteStack cloudformation:@:stack/web/0a1b
+ autoscaling:SetDesiredCapacity autoscaling:@:autoScalingGroup:0a1b:autoScalingGroupName/web
- cloudformation:DeleteStack cloudformation:@:stack/network/0a1b
- autoscaling:SetDesiredCapacity autoscaling:@:autoScalingGroup:0a1b:autoScalingGroupName/db

aws route53 delete-hosted-zone --id /hostedzone/Z1; aws eks delete-nodegroup --cluster-name c --nodegroup-name n
+ route53:DeleteHostedZone route53:::hostedzone/Z1
+ eks:DeleteNodegroup eks:@:nodegroup/c/n/0a1b
- route53:DeleteHostedZone route53:::hostedzone/Z2
- eks:DeleteNodegroup eks:@:nodegroup/c/m/0a1b
""".strip().split("\n\n")


def say_yes(request):
    """An empty success, since the emulator lacks many of these operations and all the resources."""
    if "?session" in request:
        return response(200, sources.as_sts_reply("S").partition(b"<R>")[2].removesuffix(b"</R>"))
    if action := re.match(rb"Action=(\w+)", request.body):
        return response(200, b"<Response><%sResult/></Response>" % action[1])
    return response(200, "<CopyObjectResult/>" if "x-amz-copy-source" in request else "")


def policy_for(log):
    with Machine() as reader:
        reader.write(reader.audit_log, log)
        ended = reader.run("policy")
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


@pytest.mark.slow
def test_each_policy_allows_its_job_and_denies_the_neighbours(machine, share, front):
    front.rule = say_yes
    front.keys[sources.KEY_ID] = (sources.SECRET, sources.TOKEN)
    server = share(**front.settings_as_aws())
    questions, expected = [], []
    for job in JOBS:
        before = machine.audit_log.stat().st_size if machine.audit_log.exists() else 0
        server.script("set -e\n" + re.sub(r"\n[+-] .*", "", job))
        policy = policy_for(machine.audit_log.read_bytes()[before:])
        for sign, action, arn in re.findall(r"^([+-]) (\S+) (\S+)$", job, re.MULTILINE):
            resource = "arn:aws:" + arn.replace("@", f"us-east-1:{OWN}")
            questions.append({"policy": policy, "action": action, "resource": resource})
            expected.append("Allowed" if sign == "+" else "ImplicitlyDenied")
    command = [NODE, Path(__file__).with_name("simulate_iam.mjs"), CACHE / "iam-simulator"]
    verdicts = json.loads(subprocess.check_output(command, input=json.dumps(questions).encode()))
    wrong = [
        f"{verdict}: {question}"
        for question, verdict, right in zip(questions, verdicts, expected, strict=True)
        if verdict != right
    ]
    assert not wrong, "\n".join(wrong)
    assert len(JOBS) >= 20 and all("\n+ " in job and "\n- " in job for job in JOBS)
