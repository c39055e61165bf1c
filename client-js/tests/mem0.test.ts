/** mem0's own JavaScript client, unchanged. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { MemoryClient } from "mem0ai";

import { admin, newKey, unique } from "./setup.js";

// This client keeps its telemetry on for any other spelling, "False" too.
assert.equal(process.env.MEM0_TELEMETRY, "false");

test("every supported call works, and others are refused", async () => {
  const client = new MemoryClient({ apiKey: await newKey(), host: `${admin.url}/mem0` });
  const userId = `Lan/${unique()}`;
  const filters = { user_id: userId };
  await client.add([{ role: "user", content: "I love pizza and pasta. I play the violin." }], {
    userId,
    metadata: { firstSeen: 1 },
  });
  await client.add([{ role: "user", content: "Tôi sống ở Huế." }], {
    userId,
    runId: "7",
    infer: false,
    timestamp: 1_700_000_000,
  });

  const [food] = (await client.search("Italian cuisine", { filters, topK: 1 })).results;
  assert.deepEqual([food?.memory, food?.userId, food?.metadata], ["I love pizza and pasta.", userId, { firstSeen: 1 }]);
  const page = await client.getAll({ filters, page: 2, pageSize: 2 });
  assert.deepEqual([page.count, page.results.map((each) => each.runId)], [3, ["7"]]);
  assert.equal((await client.users()).results.find((each) => each.name === userId)?.totalMemories, 3);

  await client.update(food!.id, { text: "I love phở." });
  await client.batchUpdate([{ memoryId: food!.id, text: "I love bún bò." }]);
  assert.equal((await client.get(food!.id)).memory, "I love bún bò.");
  await client.delete(food!.id, { deleteLinked: false });
  assert.deepEqual(
    (await client.history(food!.id)).map((each) => each.event),
    ["ADD", "UPDATE", "UPDATE", "DELETE"],
  );
  await client.batchDelete([page.results[0]!.id]);
  assert.equal((await client.getAll({ filters })).count, 1);
  await client.deleteAll({ userId });
  assert.equal((await client.getAll({ filters })).count, 0);
  await client.add([{ role: "user", content: "I am back." }], { userId, infer: false });
  await client.deleteUsers({ userId });
  assert.equal((await client.getAll({ filters })).count, 0);

  await assert.rejects(client.search("x", { filters, showExpired: true }), /does not support/);
  await assert.rejects(client.getProject({}), /does not support/);
});
