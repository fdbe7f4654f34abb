// Calls one tool with the protocol's own client, and prints the result as JSON.
// The arguments are ohmo's program, the tool and its arguments.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, name, json] = process.argv.slice(2);
const client = new Client({ name: "build-bot", version: "1" });
await client.connect(new StdioClientTransport({ command, args: ["mcp", "serve"], env: process.env }));
const { tools } = await client.listTools();
if (!tools.some((tool) => tool.name === name)) throw new Error(`${name} is not listed`);
const result = await client.callTool({ name, arguments: JSON.parse(json) });
console.log(JSON.stringify({ [result.isError ? "refusal" : "text"]: result.content[0].text }));
await client.close();
