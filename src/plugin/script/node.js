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
  net.connect = net.createConnection = (...args) => {
    const options = optionsIn(args);
    if (!needsProxy(proxy, options)) return connect(...args);
    const socket = connectThrough(proxy, connect, options);
    const callback = args.find((each) => typeof each === "function");
    return callback ? socket.once("connect", callback) : socket;
  };
  tls.connect = (...args) => {
    const options = optionsIn(args);
    if (!needsProxy(proxy, options)) return connectSecurely(...args);
    const socket = connectThrough(proxy, connect, { ...options, timeout: undefined });
    const callback = args.find((each) => typeof each === "function");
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
  stream.on("error", () => {});
  stream.on("close", () => (request.res && request.res.complete) || request.destroy());
  stream.pipe(request);
}

// Makes the variables mean what they do in a terminal, and to `aws`.
function adaptIdentity(env, given, usersProfile) {
  const hasFile = (name) => require("fs").existsSync(`${env.HOME}/.aws/${name}`);
  const hasOwnFiles = env.HOME !== given.HOME && (hasFile("config") || hasFile("credentials"));
  for (const name of hasOwnFiles ? ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"] : []) {
    if (env[name] === given[name]) delete env[name];
  }
  // The server has a profile for the keys in its variables, which would win over a script's own.
  if (usersProfile === undefined) return;
  if (!env.AWS_ACCESS_KEY_ID && !hasOwnFiles) {
    env.AWS_PROFILE = env.AWS_PROFILE || given.AWS_PROFILE;
  } else if (env.AWS_PROFILE === given.AWS_PROFILE) {
    if (usersProfile) env.AWS_PROFILE = usersProfile;
    else delete env.AWS_PROFILE;
  }
}

// aws/sdk_files.c writes them.
const settings = JSON.parse(process.env._AWS_MCP_HOOKS || '{"given": []}');
const given = Object.fromEntries(settings.given.map((entry) => entry.split(/=(.*)/s)));
if (given.HTTPS_PROXY) {
  adaptIdentity(process.env, given, settings.users_profile);
  adaptSockets(new URL(given.HTTPS_PROXY));
  adaptHttp2(require("http2"));
  require("module").syncBuiltinESMExports();
}
