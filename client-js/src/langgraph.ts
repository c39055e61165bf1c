/** A LangGraph.js store that keeps its items in Rollbook. */

import {
  BaseStore,
  type GetOperation,
  type Item,
  type ListNamespacesOperation,
  type Operation,
  type OperationResults,
  type PutOperation,
  type SearchItem,
  type SearchOperation,
} from "@langchain/langgraph-checkpoint";

import { Rollbook } from "./client.js";
import { asJson } from "./requests.js";
import type { Schemas } from "./types.js";

export interface StoreOptions {
  /** The default is one from the environment. */
  client?: Rollbook;
  /** The scope that namespaces count from. The default is `/` if the key may write there, or else its home scope. */
  root?: string;
  /** The paths to search an item by, where its `put` names none. The default is the whole value. */
  index?: string[];
  /** How long an item lives after it was last read or written. The default is for good. */
  ttlMinutes?: number;
}

type Kind = keyof Schemas["StoreBatchInputRequest"];
type Answers = Schemas["StoreBatchOutput"];

/** One operation as the batch route takes it, and what to do with its answer. */
interface Step {
  kind: Kind;
  body: object;
  take?: (answer: never) => void;
}

const PAGE_ITEMS = 500;
const BATCH_BYTES = 4_000_000;
const MOST: Record<Kind, number> = { gets: 1000, searches: 100, listings: 100, puts: 1000 };

export class RollbookStore extends BaseStore {
  readonly client: Rollbook;
  private root?: string;
  private readonly defaults: { index?: string[]; ttl?: number };

  constructor({ client = new Rollbook(), root, index, ttlMinutes }: StoreOptions = {}) {
    super();
    this.client = client;
    this.root = root;
    this.defaults = { index, ttl: ttlMinutes };
  }

  /** Reads see the state before the batch's puts, and the last put of a key wins. */
  async batch<Op extends Operation[]>(operations: Op): Promise<OperationResults<Op>> {
    const results: unknown[] = operations.map(() => null);
    const reads: Step[] = [];
    const puts: Step[] = [];
    for (const [place, operation] of operations.entries()) {
      if ("value" in operation) puts.push(...this.writing(operation));
      else if ("key" in operation) reads.push(...getting(operation, (item) => (results[place] = item)));
      else reads.push(...(await this.finding(operation, (results[place] = []))));
    }
    await this.send([...reads, ...puts]);
    return results as OperationResults<Op>;
  }

  private writing({ namespace, key, value, index = this.defaults.index }: PutOperation): Step[] {
    const body = { namespace, key, value, index, ttl: this.defaults.ttl };
    return value === null && !namespace.length ? [] : [{ kind: "puts", body }];
  }

  /** Pages before the last are fetched at once, since each says whether there is another. */
  private async finding(operation: SearchOperation | ListNamespacesOperation, into: unknown[]): Promise<Step[]> {
    const step = "namespacePrefix" in operation ? searching(operation, into) : listing(operation, into);
    const { limit = 10, offset = 0 } = operation;
    for (let start = 0; step && start < limit && into.length === start; start += PAGE_ITEMS) {
      const page = {
        ...step,
        body: { ...step.body, offset: offset + start, limit: Math.min(PAGE_ITEMS, limit - start) },
      };
      if (start + PAGE_ITEMS >= limit) return [page];
      await this.send([page]);
    }
    return [];
  }

  private async send(steps: Step[]): Promise<void> {
    for (const batch of inBatches(steps)) {
      const root = (this.root ??= await this.defaultRoot());
      const body: Partial<Record<Kind, object[]>> = {};
      for (const step of batch) (body[step.kind] ??= []).push({ ...step.body, root });
      const answers = await this.client.request<Answers>("POST", "store/batch", body, { slow: batch.length > 2 });
      for (const { kind, take } of batch) if (kind !== "puts") take?.(answers[kind].shift() as never);
    }
  }

  private async defaultRoot(): Promise<string> {
    const me = await this.client.me();
    const writesAll = me.admin || me.scopes.some(({ path, access }) => path === "/" && access === "write");
    return writesAll ? "/" : (me.home_scope ?? "/");
  }
}

function itemOf({ namespace, key, value, created_at, updated_at }: Schemas["StoreItemOutput"]): Item {
  return { namespace, key, value, createdAt: new Date(created_at), updatedAt: new Date(updated_at) };
}

function getting({ namespace, key }: GetOperation, give: (item: Item | null) => void): Step[] {
  const take = (found: Schemas["StoreItemOutput"] | null) => give(found && itemOf(found));
  return namespace.length ? [{ kind: "gets", body: { namespace, key }, take }] : [];
}

function searching({ namespacePrefix, filter, query }: SearchOperation, into: unknown[]): Step {
  const take = ({ items }: Schemas["FoundItemsOutput"]) =>
    into.push(...items.map((each): SearchItem => ({ ...itemOf(each), score: each.score ?? undefined })));
  return { kind: "searches", body: { namespace_prefix: namespacePrefix, filter, query }, take };
}

function listing({ matchConditions = [], maxDepth }: ListNamespacesOperation, into: unknown[]): Step | null {
  const paths = (type: string) => matchConditions.filter((each) => each.matchType === type).map((each) => each.path);
  const prefix = overlaid(paths("prefix"));
  const suffix = overlaid(paths("suffix").map((path) => path.toReversed()))?.reverse();
  const take = ({ namespaces }: Schemas["NamespacesOutput"]) => into.push(...namespaces);
  return prefix && suffix ? { kind: "listings", body: { prefix, suffix, max_depth: maxDepth }, take } : null;
}

/** The one pattern that matches what all of these do, if anything can. */
function overlaid(patterns: string[][]): string[] | undefined {
  const joined: string[] = [];
  for (const [place, label] of patterns.flatMap((pattern) => [...pattern.entries()])) {
    if ((joined[place] ?? "*") === "*") joined[place] = label;
    else if (label !== "*" && label !== joined[place]) return undefined;
  }
  return joined;
}

/** Each step takes a share of a request, by its size or by its kind, whichever is more. */
function* inBatches(steps: Step[]): Generator<Step[]> {
  let batch: Step[] = [];
  let filled = 0;
  for (const step of steps) {
    const share = Math.max(new TextEncoder().encode(asJson(step.body)).length / BATCH_BYTES, 1 / MOST[step.kind]);
    if (batch.length && filled + share > 1.0001) {
      yield batch;
      [batch, filled] = [[], 0];
    }
    batch.push(step);
    filled += share;
  }
  if (batch.length) yield batch;
}
