// Connects the official TypeScript client, as the first three arguments of the program say: the
// folder with node_modules, the revision to pin or "", and a URL or a program.
import { createRequire } from "node:module";

const [packages, pin, target] = process.argv.slice(2);
export const require = createRequire(`${packages}/`);
const { Client, SSEClientTransport, StreamableHTTPClientTransport } =
  require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

export function newTransport() {
  if (!target.startsWith("http")) {
    return new StdioClientTransport({ command: target, env: process.env });
  }
  const Transport = target.endsWith("/sse") ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Transport(new URL(target), {
    requestInit: { headers: { Authorization: "Bearer token" } },
  });
}

export function newClient(options = {}) {
  return new Client({ name: "test", version: "1" }, {
    ...(pin ? { versionNegotiation: { mode: { pin } } } : {}),
    ...options,
    capabilities: { elicitation: { form: {} } },
  });
}
