import assert from "node:assert/strict";
import { test } from "node:test";

import { Annotation, type BaseStore, InMemoryStore, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { generateText, stepCountIs, type ToolSet } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { entityTools, knowledgeTools, memoryTools } from "rollbook-client/ai";
import { RollbookStore } from "rollbook-client/langgraph";

import { admin, all, newAgent, proxied, unique } from "./setup.js";

test("a graph saves a preference in one thread, finds it by meaning in another, and a second user finds nothing", async () => {
  const State = Annotation.Root({ save: Annotation<string[]>, ask: Annotation<string>, found: Annotation<string[]> });
  const graph = new StateGraph(State)
    .addNode("work", async ({ save = [], ask }, { store, configurable }) => {
      const namespace = ["memories", String(configurable!.userId)];
      await Promise.all(save.map((text) => store!.put(namespace, crypto.randomUUID(), { text })));
      return { found: ask ? (await store!.search(namespace, { query: ask })).map((item) => item.value.text) : [] };
    })
    .addEdge(START, "work")
    .compile({ store: new RollbookStore({ client: await newAgent() }), checkpointer: new MemorySaver() });
  const run = (thread_id: string, userId: string, input: object) =>
    graph.invoke(input, { configurable: { thread_id, userId } });

  await run("1", "lan", { save: ["Plays the violin", "Loves pizza and pasta", "Owns two cats"] });
  assert.equal((await run("2", "lan", { ask: "Italian cuisine" })).found[0], "Loves pizza and pasta");
  assert.deepEqual((await run("3", "minh", { ask: "Italian cuisine" })).found, []);
});

test("a batch is one request, and answers as the stock store does", async (t) => {
  const { client, paths } = await proxied(t);
  const stores: BaseStore[] = [new RollbookStore({ client, root: `/shared/${unique()}` }), new InMemoryStore()];
  const plain = (value: unknown) => JSON.stringify(value, ["namespace", "key", "value", "n"]);
  const conditions = [
    { matchType: "prefix" as const, path: ["a"] },
    { matchType: "suffix" as const, path: ["1"] },
  ];
  const reads = [
    { namespace: ["a", "1"], key: "k4" },
    { namespace: ["a", "0"], key: "k0" },
    { namespacePrefix: ["a"], filter: { n: { $gt: 28 } }, limit: 10, offset: 0 },
    { matchConditions: conditions, limit: 10, offset: 0 },
  ];
  const puts = Array.from({ length: 30 }, (_, n) => ({ namespace: ["a", `${n % 3}`], key: `k${n}`, value: { n } }));
  const changes = [
    { ...puts[0]!, value: null },
    { ...puts[1]!, value: { n: 5 } },
    { ...puts[1]!, value: { n: 6 } },
  ];
  // The stock store changes an item that it has already handed out, so the overwritten one is read afterwards.
  for (const batch of [puts, [...changes, ...reads], [...reads, { namespace: ["a", "1"], key: "k1" }]]) {
    const [ours, theirs] = await Promise.all(stores.map((store) => store.batch(batch)));
    assert.equal(plain(ours), plain(theirs));
  }
  assert.deepEqual(paths, Array(3).fill("/api/v1/store/batch"));
});

test("a search pages beyond one request", async () => {
  const store = new RollbookStore({ client: await newAgent() });
  await store.batch(
    Array.from({ length: 503 }, (_, n) => ({ namespace: ["a"], key: `${n}`, value: {}, index: false as const })),
  );
  assert.equal(new Set((await store.search(["a"], { limit: 5000, offset: 1 })).map((item) => item.key)).size, 502);
});

/** What each tool gave a model that calls them in turn. */
async function outputs(tools: ToolSet, ...calls: [string, object][]): Promise<any[]> {
  const tokens = { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0, text: 1, reasoning: 0 };
  const stopWhen = stepCountIs(calls.length);
  const model = new MockLanguageModelV3({
    doGenerate: async () => {
      const [toolName, input] = calls.shift()!;
      return {
        content: [{ type: "tool-call", toolCallId: unique(), toolName, input: JSON.stringify(input) }],
        finishReason: { unified: "tool-calls", raw: undefined },
        usage: { inputTokens: tokens, outputTokens: tokens },
        warnings: [],
      };
    },
  });
  return (await generateText({ model, tools, stopWhen, prompt: "Go." })).steps.map(
    (step) => step.toolResults[0]?.output,
  );
}

test("a model remembers and recalls within its scope", async () => {
  const client = await newAgent();
  const [lan, minh] = [0, 1].map(() => memoryTools({ client, scope: `/shared/${unique()}` }));
  const recall: [string, object] = ["recall", { query: "茶" }];
  const [stored, found] = await outputs(
    lan!,
    ["remember", { content: "小王喜欢喝茶", fact: "", supersedes: null }],
    recall,
  );
  assert.equal(found[0].id, stored.id);
  assert.deepEqual(await outputs(minh!, recall), [[]]);
});

test("a model is told to propose, and cites documents", async () => {
  const [client, key] = [await newAgent(), unique()];
  await admin.entities.create("customer", key, { key });
  await admin.knowledge.createCollection(key);
  await admin.knowledge.wait(await admin.knowledge.addText(key, "A refund takes five days.", { title: "Refunds" }));
  const change = { entity: `customer/${key}`, attributes: [{ field: "tier", value: "gold" }], reason: null };
  const [hits, refusal, , passages] = await outputs(
    { ...entityTools({ client }), ...knowledgeTools({ client, collections: [key] }) },
    ["search_entities", { query: key, type: "" }],
    ["update_entity", change],
    ["propose_change", change],
    ["search_knowledge", { query: "How long does a refund take?" }],
  );
  assert.equal(hits[0].entity, change.entity);
  assert.match(refusal.error, /propose_change/);
  assert.equal((await all(admin.proposals.list({ entity: change.entity }))).length, 1);
  assert.match(passages[0].citation, /^Refunds/);
});
