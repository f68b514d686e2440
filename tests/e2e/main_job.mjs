// Runs the main job with the official TypeScript client, and prints what came back as JSON.
// Arguments: the folder with node_modules, the revision to pin or "", a URL or a program, and a
// script whose every change has the answer that it should get as its key.
import { createRequire } from "node:module";

const [packages, pin, target, script] = process.argv.slice(2);
const require = createRequire(`${packages}/`);
const { Client, SSEClientTransport, StreamableHTTPClientTransport } =
  require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

function connectTo() {
  if (!target.startsWith("http")) {
    return new StdioClientTransport({ command: target, env: process.env });
  }
  const Transport = target.endsWith("/sse") ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Transport(new URL(target), {
    requestInit: { headers: { Authorization: "Bearer token" } },
  });
}

const options = pin ? { versionNegotiation: { mode: { pin } } } : {};
const client = new Client({ name: "test", version: "1" }, {
  ...options,
  capabilities: { elicitation: { form: {} } },
});
const answers = [];
client.setRequestHandler("elicitation/create", ({ params }) => {
  const [, action] = params.message.match(/Key = "(.*)"/);
  answers.push(action);
  return { action, content: {} };
});
await client.connect(connectTo());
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
