// Talks to `oh acp` with the protocol's own client, which checks every message against the schema.
// The arguments are oh's program, the folder, and a list of steps as JSON. It prints one line for each
// step, with all that the agent sent during it.
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { client, methods, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";

const [program, cwd, json] = process.argv.slice(2);
const oh = spawn(program, ["acp"], { stdio: ["pipe", "pipe", "inherit"] });
let received, decide;

await client({ name: "test" })
  .onNotification(methods.client.session.update, ({ params }) => void received.push(params.update))
  .onRequest(methods.client.session.requestPermission, async ({ params }) => {
    received.push(params);
    return { outcome: await decide(params.options) };
  })
  .connectWith(ndJsonStream(Writable.toWeb(oh.stdin), Readable.toWeb(oh.stdout)), async (agent) => {
    const session = methods.agent.session;
    await agent.request(methods.agent.initialize, { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
    let sessionId;
    for (const { method, choose, ...params } of JSON.parse(json)) {
      received = [];
      decide = async (options) => {
        if (choose === "interrupt") return agent.notify(session.cancel, { sessionId }).then(() => new Promise(() => {}));
        if (choose) return { outcome: "selected", optionId: options.find((option) => option.kind === choose).optionId };
        // An editor sends this answer together with session/cancel. The agent may hear either first, so each must do alone.
        return { outcome: "cancelled" };
      };
      try {
        const result = await agent.request(session[method], { sessionId, cwd, mcpServers: [], ...params });
        sessionId = result.sessionId ?? sessionId;
        console.log(JSON.stringify({ text: JSON.stringify([...received, result]) }));
      } catch (error) {
        console.log(JSON.stringify({ refusal: `${error.code} ${error.message}` }));
      }
    }
  });
oh.stdin.end();
