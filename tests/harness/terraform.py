"""A configuration for OpenTofu with 20 resources of 8 services, and its state in S3."""

from . import PROGRAMS

INIT = f"tofu init -no-color -plugin-dir {PROGRAMS}/plugins"
PROVIDER = """
terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}
"""
SERVICES = {"s3", "events", "sns", "dynamodb", "iam", "ecr", "logs", "ec2"}


def configuration(name: str, state_bucket: str) -> str:
    return (
        PROVIDER
        + """
terraform {
  backend "s3" {
    bucket       = "STATE"
    key          = "state"
    region       = "us-east-1"
    use_lockfile = true
  }
}

resource "aws_s3_bucket" "files" { bucket = "NAME" }
resource "aws_s3_object" "file" {
  count   = 3
  bucket  = aws_s3_bucket.files.id
  key     = "a file/${count.index}+é"
  content = "number ${count.index}"
}
resource "aws_cloudwatch_event_bus" "bus" { name = "NAME" }
resource "aws_sns_topic" "topic" {
  count = 2
  name  = "NAME-${count.index}"
}
resource "aws_dynamodb_table" "table" {
  name         = "NAME"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"
  attribute {
    name = "id"
    type = "S"
  }
}
resource "aws_iam_role" "role" {
  count = 3
  name  = "NAME-${count.index}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}
resource "aws_ecr_repository" "repository" {
  count = 3
  name  = "NAME-${count.index}"
}
resource "aws_cloudwatch_log_group" "group" {
  count = 3
  name  = "NAME-${count.index}"
}
resource "aws_vpc" "network" { cidr_block = "10.0.0.0/16" }
resource "aws_security_group" "group" {
  count  = 2
  name   = "NAME-${count.index}"
  vpc_id = aws_vpc.network.id
}
""".replace("NAME", name).replace("STATE", state_bucket)
    )
