/** Tools for the Vercel AI SDK. Their schemas are strict: every argument is required, and null leaves one out. */

import { type JSONSchema7, jsonSchema, type Tool, tool } from "ai";

import { Rollbook } from "./client.js";
import { NotOwner, RollbookError } from "./errors.js";
import type { Entity, EntityChange } from "./types.js";

export interface MemoryToolOptions {
  client?: Rollbook;
  /** Where memories are stored and looked for. */
  scope?: string;
  /** The records that they are about, such as `customer/mai`. */
  entities?: string[];
}

interface Change {
  entity: string;
  attributes: { field: string; value: unknown }[];
  reason: string | null;
}

const text = (description: string): JSONSchema7 => ({ type: "string", description });
const maybe = (schema: JSONSchema7): JSONSchema7 => ({ anyOf: [schema, { type: "null" }] });
const texts: JSONSchema7 = { type: "array", items: { type: "string" } };

function closed(properties: Record<string, JSONSchema7>): JSONSchema7 {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

/** A refusal goes to the model as its result, so that it can correct itself. */
function toolOf<Input>(
  description: string,
  schema: Record<keyof Input, JSONSchema7>,
  run: (input: Input) => Promise<unknown>,
): Tool {
  const execute = async (input: unknown) => {
    try {
      return await run(input as Input);
    } catch (error) {
      if (error instanceof NotOwner)
        return { error: `Only ${error.owner} may write this. Call propose_change instead.` };
      if (error instanceof RollbookError) return { error: error.message };
      throw error;
    }
  };
  return tool({ description, inputSchema: jsonSchema(closed(schema)), execute });
}

function only<Item extends object>(item: Item, ...names: string[]): object {
  return Object.fromEntries(Object.entries(item).filter(([name, value]) => names.includes(name) && value !== null));
}

export function memoryTools({ client = new Rollbook(), scope, entities }: MemoryToolOptions = {}) {
  const shown = (memory: object) => only(memory, "id", "content", "observed_at", "fact", "outdated_by", "related");
  return {
    remember: toolOf<{ content: string; fact: string | null; supersedes: string[] | null }>(
      "Store one fact for later conversations. If a memory under `related` no longer holds, call mark_outdated.",
      {
        content: text("A sentence that stands alone, in the user's language."),
        fact: maybe(
          text("For anything with one value at a time, its short name, such as plan. It replaces the earlier value."),
        ),
        supersedes: maybe({ ...texts, description: "The ids of memories that this one makes untrue." }),
      },
      async ({ content, fact, supersedes }) =>
        shown(
          await client.remember(content, {
            scope,
            entities,
            fact: fact || undefined,
            supersedes: supersedes ?? undefined,
          }),
        ),
    ),
    recall: toolOf<{ query: string }>(
      "Search memories, best first. One with `outdated_by` has probably been replaced by the memory of that id.",
      { query: text("A question or a topic.") },
      async ({ query }) =>
        (await client.recall(query, { scopes: scope === undefined ? undefined : [scope], entities })).results.map(
          shown,
        ),
    ),
    mark_outdated: toolOf<{ id: string; by: string; outdated: boolean }>(
      "Say that a later memory replaces an earlier one, or that both hold.",
      {
        id: text("The id of the earlier memory."),
        by: text("The id of the later memory."),
        outdated: { type: "boolean", description: "False if both hold." },
      },
      async ({ id, by, outdated }) => only(await client.markOutdated(id, by, outdated), "id", "status"),
    ),
  };
}

export function entityTools({ client = new Rollbook() }: { client?: Rollbook } = {}) {
  const entity = text("The record, as type/key, such as customer/acme.");
  const value: JSONSchema7 = {
    anyOf: [{ type: "string" }, { type: "number" }, { type: "boolean" }, texts, { type: "null" }],
  };
  const change: Record<keyof Change, JSONSchema7> = {
    entity,
    attributes: {
      type: "array",
      description: "Fields to set. Null clears one.",
      items: closed({ field: { type: "string" }, value }),
    },
    reason: maybe(text("Why, in a sentence.")),
  };
  const changeOf = ({ attributes, reason }: Change): EntityChange => ({
    attributes: Object.fromEntries((attributes ?? []).map((each) => [each.field, each.value])),
    reason: reason || undefined,
  });
  const shown = (found: Entity) => ({
    entity: `${found.type}/${found.key}`,
    ...only(found, "name", "attributes", "owner"),
  });
  return {
    get_entity: toolOf<{ entity: string }>(
      "Read one record, with its fields and its owner.",
      { entity },
      async (asked) => shown(await client.entities.get(asked.entity ?? "")),
    ),
    search_entities: toolOf<{ query: string; type: string | null }>(
      "Find records, such as customers, by name, value or meaning.",
      { query: text("A name, an exact value or a description."), type: maybe(text("Only records of this type.")) },
      async ({ query, type }) =>
        (await client.entities.search(query || undefined, { type: type || undefined })).results.map(shown),
    ),
    update_entity: toolOf<Change>(
      "Change a record that you own. For anyone else's, use propose_change.",
      change,
      async (asked) => shown(await client.entities.update(asked.entity ?? "", changeOf(asked))),
    ),
    propose_change: toolOf<Change>(
      "Ask a record's owner for a change. Nothing changes until they accept.",
      change,
      async (asked) =>
        only(await client.entities.propose(asked.entity ?? "", changeOf(asked)), "id", "status", "owner"),
    ),
  };
}

export function knowledgeTools({
  client = new Rollbook(),
  collections,
}: { client?: Rollbook; collections?: string[] } = {}) {
  return {
    search_knowledge: toolOf<{ query: string }>(
      "Search the team's documents, such as manuals and policies. Give a passage's `citation` when you use it.",
      { query: text("A full question.") },
      async ({ query }) =>
        (await client.knowledge.search(query, { collections })).results.map((each) =>
          only(each, "content", "citation"),
        ),
    ),
  };
}
