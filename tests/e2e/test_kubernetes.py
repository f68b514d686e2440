"""deploy/kubernetes.yaml, as a real API server judges it."""

import json

import pytest

from harness.kubernetes import MANIFEST, PROGRAMS, ApiServer, shipped

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("kubernetes"),
    pytest.mark.skipif(
        not (PROGRAMS / "kube-apiserver").exists(),
        reason="it needs the API server that `scripts/test --slow` gets with conda, on Linux x86-64",
    ),
]

APPLY = ("apply", "--validate=strict", "--warnings-as-errors")
LONGEST_JOB_SECONDS = 86400


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ApiServer(tmp_path_factory.mktemp("kubernetes")) as started:
        applied = started.kubectl(*APPLY, f"--filename={MANIFEST}")
        assert applied.returncode == 0, applied.stderr
        yield started


def stored(cluster, kind):
    found = cluster.kubectl("get", kind, "aws-mcp", "--namespace=aws-mcp", "--output=json")
    assert found.returncode == 0, found.stderr
    return json.loads(found.stdout)


@pytest.fixture
def pod(cluster):
    """What the Deployment's controller would make of its template."""
    template = stored(cluster, "deployment")["spec"]["template"]
    metadata = {**template["metadata"], "generateName": "aws-mcp-", "namespace": "aws-mcp"}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}


def create(cluster, pod):
    return cluster.kubectl("create", "--warnings-as-errors", "--filename=-", given=pod)


def test_the_pod_is_admitted_and_the_service_selects_it(cluster, pod):
    created = create(cluster, pod)
    assert created.returncode == 0, created.stderr
    service = stored(cluster, "service")["spec"]
    selector = ",".join(f"{name}={value}" for name, value in service["selector"].items())
    found = cluster.kubectl("get", "pods", "--namespace=aws-mcp", "-l", selector, "--output=json")
    (selected,) = json.loads(found.stdout)["items"]
    (container,) = selected["spec"]["containers"]
    assert [port["name"] for port in container["ports"]] == [service["ports"][0]["targetPort"]]


# The baseline profile allows a pod without any of these, so only the restricted one refuses it.
@pytest.mark.parametrize(
    "field", ["runAsNonRoot", "seccompProfile", "allowPrivilegeEscalation", "capabilities"]
)
def test_a_weakened_pod_is_refused(cluster, pod, field):
    for part in (pod["spec"], *pod["spec"]["containers"]):
        part["securityContext"].pop(field, None)
    refused = create(cluster, pod)
    assert refused.returncode != 0 and "Forbidden" in refused.stderr
    assert 'violates PodSecurity "restricted' in refused.stderr and field in refused.stderr


def test_a_misspelt_field_would_not_have_been_applied(cluster):
    service = shipped("Service")
    service["spec"]["sessionAfinity"] = "ClientIP"
    refused = cluster.kubectl(*APPLY, "--filename=-", given=service)
    assert refused.returncode != 0 and "sessionAfinity" in refused.stderr


def test_the_service_keeps_a_client_to_its_replica_for_as_long_as_a_job_can_run(cluster):
    service = stored(cluster, "service")["spec"]
    assert service["sessionAffinity"] == "ClientIP"
    assert service["sessionAffinityConfig"]["clientIP"]["timeoutSeconds"] >= LONGEST_JOB_SECONDS
