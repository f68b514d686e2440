// Runs the main job with the official TypeScript client, and prints what came back as JSON.
// Arguments: as for official_client.mjs, and then a script whose every change has the answer that
// it should get as its key.
import { newClient, newTransport } from "./official_client.mjs";

const script = process.argv[5];
const client = newClient();
const answers = [];
client.setRequestHandler("elicitation/create", ({ params }) => {
  const [, answer] = params.message.match(/Key = "(.*)"/);
  answers.push(answer);
  return { action: "accept", content: { answer } };
});
await client.connect(newTransport());
const { tools } = await client.listTools();
const run = (command) => client.callTool({ name: "aws_cli_pipeline", arguments: { command } });
const good = await run("aws sts get-caller-identity | jq -r .Account");
const bad = await run("aws s3 ls s3://missing");
await client.callTool({ name: "aws_cli_script", arguments: { script } });
console.log(
  JSON.stringify({
    revision: client.getNegotiatedProtocolVersion(),
    tools: tools.length,
    output: good.structuredContent.output,
    failed: bad.isError,
    answers,
  }),
);
await client.close();
