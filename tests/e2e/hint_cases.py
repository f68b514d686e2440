"""Real failures, each with the hint that it must get, or must not.

A case is a script, what the result must say, and what it must not say. NONE means no hint at all.
"""

NONE = "Hint:"

# Run for real, against the emulator.
COMMANDS = [
    ("python3 -c 'import nope'", "ModuleNotFoundError", NONE),
    ("echo 'NotFound AccessDenied Throttling' >&2; false", "", NONE),
    ("echo 'Unable to locate credentials; Network is unreachable'; false", "", NONE),
    ("aws iam list-users --query Users.0.Arn", "not jq", "backticks"),
    ("aws iam list-users --query 'abs(Users)'", "invalid type", NONE),
    ("""aws iam list-users --query 'not_null(Nope, "Users")'""", "", NONE),
    ("no-such-program", "not installed", ""),
    ("aws s3api get-bucket-policy --bucket none-such", "no such resource", ""),
    (
        "aws s3 mb s3://bare && aws s3api get-bucket-policy --bucket bare",
        "never have been",
        "region",
    ),
    ("aws ec2 describe-vpcs --profile dev", "Hint: pass --region", ""),
    ("aws s3 cp s3://none-such/k .", "no such resource", ""),
    ("aws s3 ls --profile none", "no such profile", "no such resource"),
    ("aws configure set region eu-west-1", "in a terminal", "TOOL_ACCESS"),
    ("aws ec2 describe-volumes --query 'Volumes[?Size==100]'", "backticks", "not jq"),
    ("aws ec2 describe-volumes --query '.Volumes'", "not jq", "backticks"),
    ("""aws ec2 describe-volumes --query 'Volumes[?State=="available"]'""", "name a field", ""),
    ("""aws iam list-users --query 'Users[?contains(Path, "a")]'""", "name a field", ""),
    ("""aws iam list-users --query '"Users"[?"Path"==`1`].["Arn", "Path"]'""", "", NONE),
    ("aws iam get-role", "Add --role-name", ""),
    ("aws ec2 describe-vpcs --filters oops", "wrong form", ""),
    ("aws iam get-user --user-name file://none", "Unable to load", "wrong form"),
    ("AWS_PROFILE=sso aws sso login", "`aws sso login --profile sso` in a terminal", "timeout"),
    ("AWS_PROFILE=sso aws s3 ls", "`aws sso login --profile sso`", ""),
    ("AWS_PROFILE=dev aws s3 ls", "`aws login --profile dev`", "TOOL_ACCESS"),
    ("aws s3 ls --profile mfa", "MFA code, which cannot be typed", ""),
    ("aws s3 ls --profile orphan", "mend this profile", ""),
    (
        "aws eks update-kubeconfig --name cluster --kubeconfig ~/.kube/config",
        "--kubeconfig",
        "WRITE_PATHS",
    ),
    ("aws two", "exit 2", NONE),
    ("aws nested", "no such resource", ""),
    (
        "AWS_MAX_ATTEMPTS=1 aws s3 ls --endpoint-url http://127.0.0.1:9",
        "did not answer",
        "TOOL_ACCESS",
    ),
    ("AWS_MAX_ATTEMPTS=1 aws s3 ls --endpoint-url $UNTRUSTED", "AWS_CA_BUNDLE", "did not answer"),
    (
        '$SDK_PYTHON -I -c \'import boto3; boto3.client("sts", "us-east-1").get_caller_identity()\'',
        "without -I",
        "aws login",
    ),
]

# What other programs print, replayed on stderr.
OUTPUTS = [
    # OpenTofu, `init` with an S3 backend
    (
        "Error: No valid credential sources found\n\nError: failed to refresh cached credentials, no EC2 IMDS role found,",
        "AWS_SHARED_CREDENTIALS_FILE",
        "aws login",
    ),
    # bash
    ("bash: socket: Permission denied", "HTTPS_PROXY", "READ_PATHS"),
    # util-linux, where the kernel can give the sandbox no supervisor
    (
        "script: failed to create pseudo-terminal: Permission denied",
        "ssm send-command",
        "READ_PATHS",
    ),
    # jq
    ("jq: error: socket/0 is not defined at <top-level>, line 1:", "", NONE),
]

# AWS's code and message, given to `aws ssm` by a canned endpoint.
REPLIES = [
    (
        "ExpiredTokenException",
        "The security token included in the request is expired",
        "have expired",
        "",
    ),
    (
        "UnrecognizedClientException",
        "The security token included in the request is invalid.",
        "does not accept",
        "",
    ),
    (
        "InvalidSignatureException",
        "Signature expired: 20260101T000000Z is now earlier",
        "clock",
        "aws login",
    ),
    ("403", "Forbidden", "gives no reason", "IAM refused"),
    ("ThrottlingException", "Rate exceeded", "throttling", ""),
    ("AccessDeniedException", "", "The operation was DescribeParameters", ""),
    ("ValidationException", "Name NotFound: Permission denied, Rate exceeded", "", NONE),
]
