import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { TestContext } from "node:test";

import { Rollbook } from "rollbook-client";

export const admin = new Rollbook({ apiKey: process.env.ADMIN_KEY ?? "" });
export const unique = () => `t${crypto.randomUUID().slice(0, 8)}`;

export async function newKey(): Promise<string> {
  return (await admin.request<{ api_key: string }>("POST", "agents", { name: unique() })).api_key;
}

export const newAgent = async () => new Rollbook({ apiKey: await newKey() });

export async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

/** Returns true if it has dealt with the request, which it can also `forward` to the real server. */
type Fault = (response: ServerResponse, forward: () => Promise<Response>) => Promise<boolean> | boolean;

/** A new agent's client, behind a proxy that meets each request with the next of `faults`. */
export async function proxied(t: TestContext, ...faults: Fault[]) {
  const paths: string[] = [];
  const server = createServer(async (request: IncomingMessage, response) => {
    paths.push(request.url ?? "");
    const body = await buffer(request);
    const headers = Object.entries(request.headers).filter(([name]) => /^(auth|idem|content-type|if-)/.test(name));
    const init = {
      method: request.method,
      headers: headers as [string, string][],
      body: body.length ? body : undefined,
    };
    const forward = () => fetch(admin.url + request.url, init);
    if (await faults.shift()?.(response, forward)) return;
    const answer = await forward();
    response.writeHead(answer.status).end(await answer.text());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { client: new Rollbook({ url, apiKey: await newKey() }), paths };
}
