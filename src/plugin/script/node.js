// Leads Node's connections to the proxy. NODE_OPTIONS has every Node in a script load this first,
// because the SDK for JavaScript ignores HTTPS_PROXY. It protects nothing: the jail has no network.
"use strict";

const net = require("net");
const tls = require("tls");

// Connects to the proxy, and asks it for the host in `options`. The request asks for no answer, so
// the caller has its socket at once, as it expects. A host that is refused closes the connection.
function connectThrough(proxy, connect, options) {
  const host = options.host || "localhost";
  const login = Buffer.from(`${proxy.username}:${proxy.password}`).toString("base64");
  const socket = connect({ ...options, host: proxy.hostname, port: proxy.port, lookup: undefined });
  socket.write(
    `CONNECT ${net.isIPv6(host) ? `[${host}]` : host}:${options.port} HTTP/1.1\r\n` +
      `Proxy-Authorization: Basic ${login}\r\nX-Aws-Mcp-No-Answer: 1\r\n\r\n`,
  );
  return socket;
}

// Both connect() functions take an object, or a port and perhaps a host and an object.
function optionsIn([first, ...rest]) {
  const more = rest.find((each) => each && typeof each === "object");
  if (first && typeof first === "object") return first;
  if (!(Number(first) > 0)) return { path: first };
  return { port: first, host: rest.find((each) => typeof each === "string"), ...more };
}

function needsProxy(proxy, { host, port, path, socket }) {
  const isProxy = host === proxy.hostname && String(port) === proxy.port;
  return Boolean(port) && !path && !socket && !isProxy;
}

function adaptSockets(proxy) {
  const [connect, connectSecurely] = [net.connect, tls.connect];
  net.connect = net.createConnection = (...given) => {
    const options = optionsIn(given);
    if (!needsProxy(proxy, options)) return connect(...given);
    const socket = connectThrough(proxy, connect, options);
    return typeof given.at(-1) === "function" ? socket.once("connect", given.at(-1)) : socket;
  };
  tls.connect = (...given) => {
    const options = optionsIn(given);
    if (!needsProxy(proxy, options)) return connectSecurely(...given);
    const socket = connectThrough(proxy, connect, { ...options, timeout: undefined });
    const callback = given.find((each) => typeof each === "function");
    const secure = connectSecurely({ host: "localhost", ...options, socket }, callback);
    return options.timeout ? secure.setTimeout(options.timeout) : secure;
  };
}

// The SDK speaks HTTP/2 to Kinesis, Bedrock and a few more, and the proxy only HTTP/1.1. So such a
// session gets a server in this process, which passes each request on.
function adaptHttp2(http2) {
  const connect = http2.connect;
  http2.connect = (authority, ...rest) => {
    const url = new URL(authority);
    if (!/\.(amazonaws\.com(\.cn)?|api\.aws)$/.test(url.hostname) && !isEndpoint(url)) {
      return connect(authority, ...rest);
    }
    const [ours, theirs] = streamPair();
    const server = http2.createServer().on("stream", (...each) => passOn(url, ...each));
    server.emit("connection", theirs);
    const options = { ...rest.find((each) => typeof each === "object"), createConnection: () => ours };
    return connect(authority, options, rest.find((each) => typeof each === "function"));
  };
}

function isEndpoint(url) {
  const named = ([name, value]) => name.startsWith("AWS_ENDPOINT_URL") && value.startsWith(url.origin);
  return Object.entries(process.env).some(named);
}

function streamPair() {
  const { Duplex, PassThrough } = require("stream");
  const [up, down] = [new PassThrough(), new PassThrough()];
  const ends = [Duplex.from({ readable: down, writable: up }), Duplex.from({ readable: up, writable: down })];
  return ends.map((end) => end.on("error", () => {}));
}

function without(headers, unwanted) {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !unwanted.test(name)));
}

function passOn(url, stream, headers) {
  const request = require(url.protocol.slice(0, -1)).request(url, {
    method: headers[":method"],
    path: headers[":path"],
    headers: { host: headers[":authority"], ...without(headers, /^:/) },
  });
  request.on("response", (response) => {
    const kept = without(response.headers, /^(connection|keep-alive|transfer-encoding|upgrade)$/);
    if (stream.destroyed) return;
    stream.respond({ ":status": response.statusCode, ...kept });
    response.on("error", (error) => stream.destroy(error)).pipe(stream);
  });
  request.on("error", (error) => stream.destroy(error));
  stream.on("error", () => {}).on("close", () => request.res?.complete || request.destroy());
  stream.pipe(request);
}

if (process.env._AWS_MCP_PROXY) {
  adaptSockets(new URL(process.env._AWS_MCP_PROXY));
  adaptHttp2(require("http2"));
  require("module").syncBuiltinESMExports();
}
