import assert from "node:assert/strict";
import type { ServerResponse } from "node:http";
import { test } from "node:test";
import { inspect } from "node:util";

import {
  Forbidden,
  Invalid,
  JobFailed,
  NotFound,
  NotOwner,
  RateLimited,
  Rollbook,
  StaleVersion,
  Unauthorized,
  Unavailable,
} from "rollbook-client";

import { admin, all, newAgent, proxied, unique } from "./setup.js";

async function loseAnswer(response: ServerResponse, forward: () => Promise<Response>) {
  await forward();
  return Boolean(response.destroy());
}

test("a memory is remembered, recalled, changed, forgotten and restored", async () => {
  const agent = await newAgent();
  const scope = (await agent.me()).home_scope!;
  assert.deepEqual((await agent.recall("trà", { scopes: [scope] })).results, []);
  const { id } = await agent.remember("Lan thích trà sen", { categories: ["drinks"] });
  assert.equal((await agent.recall("trà", { scopes: [scope] })).results[0]?.id, id);
  assert.match((await agent.context("trà sen")).text, /Lan thích trà sen/);
  assert.equal((await agent.update(id, { importance: 1, version: 1 })).version, 2);
  await assert.rejects(agent.update(id, { importance: 0, version: 1 }), StaleVersion);
  assert.equal(await agent.forget({ ids: [id] }), 1);
  await assert.rejects(agent.get(id), NotFound);
  assert.equal((await agent.restore(id)).status, "active");
  await agent.rememberMany(Array.from({ length: 101 }, (_, n) => `Order ${n}`));
  assert.equal((await all(agent.memories({ scope }))).length, 102);
  await assert.rejects(
    new Rollbook({ apiKey: await agent.narrowedKey({ scopes: ["/shared"] }) }).remember("x", { scope }),
    Forbidden,
  );
});

test("what a customer said comes back in their next conversation", async () => {
  const [agent, about] = [await newAgent(), `customer/${unique()}`];
  await agent.turn("monday", about, "I am allergic to peanuts.");
  assert.match((await agent.turn("friday", about, "Which snacks are safe?")).context.text, /peanuts/);
});

test("a record has one writer, and others propose", async () => {
  const [owner, other, key] = [await newAgent(), await newAgent(), unique()];
  const reference = `customer/${key}`;
  await owner.entities.create("customer", key, { key, attributes: { company: key } });
  const change = { attributes: { tier: "gold" } };
  const { name } = await owner.me();
  await assert.rejects(
    other.entities.update(reference, change),
    (error) => error instanceof NotOwner && error.owner === name,
  );
  await other.entities.propose(reference, change);
  const [waiting] = await all(owner.proposals.list({ entity: reference, status: "pending" }));
  await owner.proposals.accept(waiting!.id);
  await Promise.all([1, 2].map(() => owner.entities.modify(reference, (seen) => ({ name: `${seen.name}!` }))));
  const [found] = await all(other.entities.list({ type: "customer", filter: { company: key } }));
  assert.deepEqual([found?.name, found?.attributes.tier], [`${key}!!`, "gold"]);
});

test("a file is uploaded, waited for and cited", async () => {
  const { name } = await admin.knowledge.createCollection(unique());
  await admin.knowledge.wait(
    await admin.knowledge.addFile(name, new File(["Hoàn tiền mất năm ngày."], "hoàn tiền.txt")),
  );
  const { results } = await admin.knowledge.search("hoàn tiền mất bao lâu", { collections: [name] });
  assert.match(results[0]!.citation, /hoàn tiền/);
  await assert.rejects(
    admin.knowledge.wait(await admin.knowledge.addFile(name, new File(["%PDF-1.7 cut"], "a.pdf"))),
    JobFailed,
  );
});

test("mistakes are named, by the compiler or before anything is lost", async () => {
  const agent = await newAgent();
  await assert.rejects(
    // @ts-expect-error The types come from the API's schema.
    agent.remember("x", { importnce: 1 }),
    (error) => error instanceof Invalid && "importnce" in error.errors,
  );
  await assert.rejects(agent.remember("x", { metadata: { n: NaN } }), /cannot be sent as JSON/);
  await assert.rejects(agent.get("../agents"), Invalid);
  assert.throws(() => new Rollbook({ apiKey: "" }), Unauthorized);
  assert.doesNotMatch(inspect(agent, { depth: 9 }), /rb_/);
});

test("a POST whose answer is lost is applied once, and a PATCH is not sent again", async (t) => {
  const { client, paths } = await proxied(t, loseAnswer, () => false, loseAnswer);
  const memory = await client.remember("Once.");
  assert.deepEqual([memory.version, paths.length], [1, 2]);
  await assert.rejects(
    client.update(memory.id, { importance: 1 }),
    (error) => error instanceof Unavailable && /may have been made/.test(error.message),
  );
  assert.equal(paths.length, 3);
});

test("a short Retry-After is waited for, a long one thrown, and a stranger's 404 is no NotFound", async (t) => {
  const answer =
    (status: number, wait = "") =>
    (response: ServerResponse) =>
      Boolean(response.writeHead(status, { "Retry-After": wait }).end());
  const { client, paths } = await proxied(t, answer(429, "1"), answer(429, "3600"), answer(404));
  await assert.rejects(client.me(), (error) => error instanceof RateLimited && error.retryAfter === 3600);
  await assert.rejects(
    client.me(),
    (error: Error) => !(error instanceof NotFound) && /Check the URL/.test(error.message),
  );
  assert.equal(paths.length, 3);
});
