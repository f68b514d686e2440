// Runs scripts side by side as tasks, says yes to every question, and prints their outputs as JSON.
// It gives up on any request after five seconds. Arguments: as for official_client.mjs, and then
// the scripts.
import { newClient, newTransport, require } from "./official_client.mjs";

const { TasksClientExtension } = require("@modelcontextprotocol/client/ext/tasks");
const impatient = { timeout: 5000 };
const tasks = new TasksClientExtension();
const client = newClient({ extensions: [tasks] });
await client.connect(newTransport());

async function outputOf(script) {
  const call = { name: "aws_cli_script", arguments: { script, background: true } };
  const { task } = await tasks.callTool(call, impatient);
  const ended = await tasks.waitFor(task.taskId, {
    async onUpdate({ inputRequests }) {
      for (const key of Object.keys(inputRequests ?? {})) {
        const yes = { action: "accept", content: { answer: "once" } };
        await tasks.update(task.taskId, { [key]: yes }, impatient);
      }
    },
  });
  return ended.result.structuredContent.output;
}

console.log(JSON.stringify(await Promise.all(process.argv.slice(5).map(outputOf))));
await client.close();
