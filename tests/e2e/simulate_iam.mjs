// Reads a JSON list of {policy, action, resource}, and prints IAM's verdict on each, as JSON.
// Argument: the folder with node_modules.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const { runSimulation } = createRequire(`${process.argv[2]}/`)("@cloud-copilot/iam-simulate");
const OWN_ACCOUNT = "123456789012";

// The caller is in the resource's own account, so that its policy alone decides.
async function verdict({ policy, action, resource }) {
  const accountId = resource.split(":")[4] || OWN_ACCOUNT;
  const principal = `arn:aws:iam::${accountId}:role/assistant`;
  // A key answers only to its own policy, which by default leaves the decision to IAM.
  const statement = { Effect: "Allow", Action: "kms:*", Resource: "*" };
  const Principal = { AWS: `arn:aws:iam::${accountId}:root` };
  const keyPolicy = { Version: "2012-10-17", Statement: [{ ...statement, Principal }] };
  const answer = await runSimulation(
    {
      identityPolicies: [{ name: "written", policy }],
      serviceControlPolicies: [],
      resourceControlPolicies: [],
      resourcePolicy: action.startsWith("kms:") ? keyPolicy : undefined,
      request: { principal, action, resource: { resource, accountId }, contextVariables: {} },
    },
    {},
  );
  return answer.overallResult ?? JSON.stringify(answer.errors);
}

console.log(JSON.stringify(await Promise.all(JSON.parse(readFileSync(0, "utf8")).map(verdict))));
