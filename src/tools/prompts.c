/* A test checks each command in backticks against the installed CLI. */
#include "tools/tools.h"

#define SERVICE                                                                                    \
    {                                                                                              \
        "service", "An AWS service, such as s3 or ec2", NULL                                       \
    }
#define RESOURCE_ID                                                                                \
    {                                                                                              \
        "resource_id", "The resource's name, id or ARN", NULL                                      \
    }
#define LOOK_UP "Find commands with aws_cli_search, and check their flags with aws_cli_help.\n"
#define READ_ONLY                                                                                  \
    "Change nothing, and use aws_cli_read if it is there. Say which checks were denied or "        \
    "skipped.\n"
#define ASK_FIRST "Show me the plan, and wait for my approval before you change anything.\n"
#define IN_BACKGROUND "Run slow steps with background: true, and follow them with aws_cli_job.\n"

const struct mcp_prompt prompts[] = {
    {"create_resource",
     "Create a resource with safe defaults",
     {{"resource_type", "Such as s3-bucket or ec2-instance", NULL},
      {"resource_name", "The name to give it", NULL}},
     "Create the {resource_type} named {resource_name}.\n"
     "Start with `aws sts get-caller-identity`, and confirm the account and region.\n"
     "1. Check that the name is free, and what the resource depends on.\n"
     "2. Turn on encryption and logging where they exist, and allow no public access.\n"
     "3. Give any role only the actions that it needs.\n"
     "4. Tag it with its name, owner and environment.\n" LOOK_UP ASK_FIRST IN_BACKGROUND
     "Answer with the commands in order, one that verifies the result, and one that undoes it."},
    {"security_audit",
     "Audit one service for security risks",
     {SERVICE},
     "Audit the security of {service} in this account.\n"
     "Start with `aws securityhub get-findings --max-items 50`, if Security Hub is on.\n"
     "Then check every resource, in one script:\n"
     "1. Access from the internet or from other accounts.\n"
     "2. Encryption at rest and in transit.\n"
     "3. Policies with wildcard actions or principals.\n"
     "4. Logging, backups and protection against deletion.\n" READ_ONLY
     "Answer with a table, worst first: resource, finding, severity, the command that fixes it."},
    {"cost_optimization",
     "Find savings in one service",
     {SERVICE},
     "Find ways to spend less on {service}.\n"
     "Start with `aws ce get-cost-and-usage --time-period Start=START,End=END --granularity "
     "MONTHLY --metrics UnblendedCost --group-by Type=DIMENSION,Key=USAGE_TYPE` for the last three "
     "months.\n"
     "Each Cost Explorer request is billed, so make few.\n"
     "1. Find idle and unattached resources.\n"
     "2. Compare sizes with two weeks of CloudWatch metrics.\n"
     "3. Look at storage classes, retention and data transfer.\n"
     "4. See whether steady use would justify a commitment.\n" READ_ONLY
     "Answer with a table, largest first: change, monthly saving and how you got it, risk, "
     "command."},
    {"resource_inventory",
     "List the resources of one service",
     {SERVICE, {"region", "A region, or all", "all"}},
     "Make an inventory of {service} resources. Region: {region}.\n"
     "Start with `aws ec2 describe-regions --query 'Regions[].RegionName' --output text` if that "
     "is all.\n"
     "1. Loop over the regions in one script; a global service needs only one call.\n"
     "2. Use the service's own list commands, since the tagging API misses untagged resources.\n"
     "3. Keep the output small with --query.\n"
     "4. Note resources with no owner tag, and those that look unused.\n" LOOK_UP IN_BACKGROUND
         READ_ONLY
     "Answer with a table of region, id, name, type, state and tags, then the totals by region."},
    {"troubleshoot_service",
     "Find out what is wrong with a resource",
     {SERVICE, RESOURCE_ID},
     "Find out what is wrong with the {service} resource {resource_id}.\n"
     "Start with `aws cloudtrail lookup-events --lookup-attributes "
     "AttributeKey=ResourceName,AttributeValue={'resource_id} --max-items 20` for recent changes.\n"
     "1. Describe its state and configuration.\n"
     "2. Read its alarms, metrics and recent logs.\n"
     "3. Check its permissions, network path and quotas.\n"
     "4. Check what it depends on.\n" LOOK_UP READ_ONLY
     "Answer with the likeliest cause, the evidence for it, the fix, and how to verify the fix."},
    {"iam_policy_generator",
     "Write a least-privilege IAM policy",
     {SERVICE,
      {"actions", "The actions to allow, separated by commas", NULL},
      {"resource_pattern", "The ARN pattern to allow them on", "*"}},
     "Write an IAM policy for {service} that allows {actions} on {resource_pattern}.\n"
     "Check it with `aws accessanalyzer validate-policy --policy-type IDENTITY_POLICY "
     "--policy-document file://policy.json`, after writing the file in aws_cli_script.\n"
     "1. Use the exact action names, with no wildcard.\n"
     "2. Give each action the narrowest resource type that it supports.\n"
     "3. Add conditions where they narrow it further.\n"
     "4. Try allowed and forbidden cases with `aws iam simulate-custom-policy`.\n"
     "Do not create or attach the policy.\n"
     "Answer with the policy as JSON, a line on each statement, and the results of the checks."},
    {"service_monitoring",
     "Set up alarms and a dashboard",
     {SERVICE, {"metric_type", "Such as performance, errors or cost", "performance"}},
     "Set up {metric_type} monitoring for {service}.\n"
     "Start with `aws cloudwatch describe-alarms --query 'MetricAlarms[].[AlarmName,Namespace]'`.\n"
     "1. Pick the few metrics that show what users feel.\n"
     "2. Take thresholds from two weeks of real data.\n"
     "3. Decide what missing data means for each alarm.\n"
     "4. Send alarms to an SNS topic, and put the metrics on one dashboard.\n" LOOK_UP ASK_FIRST
     "Answer with a table of metric, threshold, period and reason, then the commands."},
    {"disaster_recovery",
     "Plan backups and recovery",
     {SERVICE, {"recovery_point_objective", "How much data may be lost", "1 hour"}},
     "Plan disaster recovery for {service}, losing at most {recovery_point_objective} of data.\n"
     "Start with `aws backup list-protected-resources`.\n"
     "1. Find each resource's newest recovery point, and compare its age with the objective.\n"
     "2. Check for copies in another region and another account.\n"
     "3. Check that keys, secrets and network settings would be there too.\n"
     "4. Plan a restore that can be tried without touching production.\n" LOOK_UP ASK_FIRST
     "Answer with a table of gaps, the commands that close them, and a numbered recovery runbook."},
    {"compliance_check",
     "Check the account against a standard",
     {{"compliance_standard", "Such as CIS, PCI DSS or HIPAA", NULL},
      {"service", "An AWS service, or all", "all"}},
     "Check this account against {compliance_standard}. Services: {service}.\n"
     "Start with `aws configservice describe-compliance-by-config-rule` and "
     "`aws securityhub get-enabled-standards`.\n"
     "1. Map the standard's technical controls to settings that the CLI can read.\n"
     "2. Check access, encryption, logging, retention and network separation.\n"
     "3. Keep the command and output that show each result.\n"
     "4. List the controls that only people can check.\n" READ_ONLY
     "This is evidence for an audit, not a certificate.\n"
     "Answer with a table: control, pass or fail or not checked, evidence, fix."},
    {"resource_cleanup",
     "Find resources to delete, safely",
     {SERVICE, {"criteria", "Such as unused, old or untagged", "unused"}},
     "Find the {service} resources that are {criteria}, so that I can delete them.\n"
     "For disks, say, that is `aws ec2 describe-volumes --filters Name=status,Values=available`.\n"
     "1. Show evidence for each: last use, metrics, age and tags.\n"
     "2. Check what refers to it, and whether a stack manages it.\n"
     "3. Plan a backup of anything that holds data.\n"
     "4. Use --dry-run where a command has it.\n" LOOK_UP ASK_FIRST
     "Answer with a table of resource, evidence, monthly cost and delete command, in a safe "
     "order."},
    {"serverless_deployment",
     "Deploy a serverless application",
     {{"application_name", "The application's name", NULL},
      {"runtime", "The Lambda runtime", "python3.12"}},
     "Deploy the serverless application {application_name} on {runtime}.\n"
     "Preview it with `aws cloudformation deploy --template-file template.yaml --stack-name "
     "{'application_name} --capabilities CAPABILITY_IAM --no-execute-changeset`.\n"
     "1. Write the template in the workspace: the function, its own role and an HTTP API.\n"
     "2. Keep secrets in Secrets Manager or Parameter Store.\n"
     "3. Set a timeout, memory, log retention and an alarm on errors.\n"
     "4. Publish a version behind an alias, so that it can be rolled back.\n" LOOK_UP ASK_FIRST
         IN_BACKGROUND
     "Answer with the template, the commands, a test request, and how to remove it all."},
    {"container_orchestration",
     "Set up an ECS or EKS cluster",
     {{"cluster_name", "The cluster's name", NULL},
      {"service_type", "fargate, ec2 or eks", "fargate"}},
     "Set up the container cluster {cluster_name} on {service_type}.\n"
     "Start with `aws ecs describe-clusters --clusters {'cluster_name}` and `aws eks "
     "list-clusters`.\n"
     "1. Run tasks in private subnets in two zones, behind a load balancer.\n"
     "2. Keep images in ECR, with scanning and immutable tags.\n"
     "3. Separate the role that starts a task from the role that it runs as.\n"
     "4. Add health checks, logs, scaling and rollback of failed deployments.\n" LOOK_UP ASK_FIRST
         IN_BACKGROUND
     "Answer with the design in a few lines, the commands in order, and the monthly cost."},
    {"vpc_network_design",
     "Design a VPC",
     {{"vpc_name", "The VPC's name", NULL}, {"cidr_block", "Its address range", "10.0.0.0/16"}},
     "Design the VPC {vpc_name} with the range {cidr_block}.\n"
     "Start with `aws ec2 describe-vpcs --query 'Vpcs[].[VpcId,CidrBlock]'`, to avoid an overlap.\n"
     "1. Lay out public, private and isolated subnets in at least two zones, with room to grow.\n"
     "2. Plan route tables and NAT gateways, and say what the gateways cost.\n"
     "3. Add gateway endpoints for S3 and DynamoDB.\n"
     "4. Turn on flow logs, and keep the default security group closed.\n" LOOK_UP ASK_FIRST
     "Answer with a table of subnet, zone, range and route, then one script that builds it."},
    {"infrastructure_automation",
     "Automate a routine task",
     {{"resource_type", "What to automate, such as ec2 or rds", NULL},
      {"automation_scope", "Such as deployment, patching or scaling", "deployment"}},
     "Automate the {automation_scope} of {resource_type} resources.\n"
     "Start with `aws cloudformation describe-stacks --query 'Stacks[].StackName'` and "
     "`aws scheduler list-schedules`, to see what exists.\n"
     "1. Choose the simplest fit: CloudFormation, Systems Manager, EventBridge or Step Functions.\n"
     "2. Make it safe to run twice, and able to roll back.\n"
     "3. Give it a role of its own, and select its targets by tag.\n"
     "4. Have it report failures.\n" LOOK_UP ASK_FIRST
     "Answer with the template or document, the commands that install it, and a trial on one "
     "target."},
    {"security_posture_assessment",
     "Assess the security of the whole account",
     {{0}},
     "Assess the security of this AWS account.\n"
     "Start with `aws iam get-account-summary` and `aws iam generate-credential-report`.\n"
     "Then check, in one script across the enabled regions:\n"
     "1. The root user, MFA, old keys and administrator rights.\n"
     "2. CloudTrail, Config, GuardDuty, Security Hub and Access Analyzer.\n"
     "3. Public buckets, snapshots and databases, and ports open to the world.\n"
     "4. Default encryption and key rotation.\n" IN_BACKGROUND READ_ONLY
     "Answer with a three-line summary, then a table, worst first: finding, evidence, fix."},
    {"performance_tuning",
     "Find what slows a resource down",
     {SERVICE, RESOURCE_ID},
     "Make the {service} resource {resource_id} perform better.\n"
     "Start with `aws cloudwatch list-metrics --recently-active PT3H --max-items 100`, narrowed to "
     "its namespace.\n"
     "1. Take a week's baseline of latency, throughput, errors and saturation, with percentiles.\n"
     "2. Find the one limit that it hits first.\n"
     "3. Compare its size and settings with that load.\n"
     "4. Propose one change at a time.\n" LOOK_UP ASK_FIRST
     "Answer with the bottleneck and its evidence, then a table: change, gain, cost, downtime, "
     "command."},
    {"multi_account_governance",
     "Review the rules across accounts",
     {{"account_type", "Such as organization, workload or sandbox", "organization"}},
     "Review the governance of our AWS accounts. Scope: {account_type}.\n"
     "Start with `aws organizations list-accounts` and "
     "`aws organizations list-policies --filter SERVICE_CONTROL_POLICY`.\n"
     "1. Draw the tree of units and accounts, with the policies on each.\n"
     "2. Check for central logging and a delegated security account.\n"
     "3. Check that people sign in through IAM Identity Center.\n"
     "4. Check budgets, tag policies and limits on regions.\n" READ_ONLY
     "Answer with the tree, a table of gaps, and an order for closing them that starts in a test "
     "unit."},
    {0},
};
