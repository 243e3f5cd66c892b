// The baseline MCP server: the TypeScript SDK, with its prompts in memory.
//
//	node server.mjs high|low PROMPTS.json [HOST:PORT]
//
// Each mode imports only what it needs, since start-up is timed.
import { readFileSync } from "node:fs";

const [level, file, address] = process.argv.slice(2);
const prompts = JSON.parse(readFileSync(file, "utf8"));
const info = { name: "baseline", version: "1.0.0" };

function renderPrompt(prompt, { subject, depth = "normal", focus }) {
  if (!prompt || !subject || !Object.hasOwn(prompt.depths, depth)) throw new Error("unknown prompt or bad arguments");
  const points = focus ? `Cover these points:\n${focus.split(",").map((point) => `- ${point.trim()}\n`).join("")}` : "";
  const text = `You are working on ${subject}. ${prompt.depths[depth]}\n${points}${prompt.body}`.trim();
  return { description: prompt.description, messages: [{ role: "user", content: { type: "text", text } }] };
}

async function loadHighLevelAPI() {
  const [{ McpServer }, { z }] = await Promise.all([import("@modelcontextprotocol/sdk/server/mcp.js"), import("zod")]);
  const argsSchema = {
    subject: z.string().describe("What to work on"),
    depth: z.enum(["brief", "normal", "deep"]).optional().describe("How far to go"),
    focus: z.string().optional().describe("Points to cover"),
  };
  return () => {
    const server = new McpServer(info);
    for (const prompt of prompts) {
      server.registerPrompt(prompt.name, { description: prompt.description, argsSchema }, (args) => renderPrompt(prompt, args));
    }
    return server;
  };
}

async function loadLowLevelAPI() {
  const [{ Server }, types] = await Promise.all([import("@modelcontextprotocol/sdk/server/index.js"), import("@modelcontextprotocol/sdk/types.js")]);
  const declaredArguments = [
    { name: "subject", description: "What to work on", required: true },
    { name: "depth", description: "How far to go" },
    { name: "focus", description: "Points to cover" },
  ];
  const promptsByName = new Map(prompts.map((prompt) => [prompt.name, prompt]));
  const list = { prompts: prompts.map(({ name, description }) => ({ name, description, arguments: declaredArguments })) };
  return () => {
    const server = new Server(info, { capabilities: { prompts: {} } });
    server.setRequestHandler(types.ListPromptsRequestSchema, () => list);
    server.setRequestHandler(types.GetPromptRequestSchema, ({ params }) => renderPrompt(promptsByName.get(params.name), params.arguments ?? {}));
    return server;
  };
}

const createMCPServer = await { high: loadHighLevelAPI, low: loadLowLevelAPI }[level]();

if (address) {
  // Sessions that respond with event streams are the SDK's fastest mode. JSON responses
  // cost more CPU time and memory, and a stateless transport serves one request.
  const { createServer } = await import("node:http");
  const { StreamableHTTPServerTransport } = await import("@modelcontextprotocol/sdk/server/streamableHttp.js");
  const sessions = new Map();
  const [host, port] = address.split(":");
  createServer((request, response) => {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk)).on("end", async () => {
      let transport = sessions.get(request.headers["mcp-session-id"]);
      if (!transport) {
        transport = new StreamableHTTPServerTransport({
          sessionIdGenerator: () => crypto.randomUUID(),
          onsessioninitialized: (id) => sessions.set(id, transport),
        });
        await createMCPServer().connect(transport);
      }
      await transport.handleRequest(request, response, JSON.parse(Buffer.concat(chunks)));
    });
  }).listen({ host, port, backlog: 1024 }).keepAliveTimeout = 0;
} else {
  const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
  await createMCPServer().connect(new StdioServerTransport());
}
