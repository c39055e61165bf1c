import { Entities, Proposals } from "./entities.js";
import { Knowledge } from "./knowledge.js";
import { Api, type Connection, type RequestOptions, segment } from "./requests.js";
import type { Context, Draft, Filters, Job, Memory, Message, Options, Schemas, Turn } from "./types.js";
import { waitFor } from "./waiting.js";

/** Options and results have the names and defaults of the REST API. */
export class Rollbook {
  readonly url: string;
  readonly entities: Entities;
  readonly proposals: Proposals;
  readonly knowledge: Knowledge;
  private readonly api: Api;

  constructor(connection: Connection = {}) {
    this.api = new Api(connection);
    this.url = this.api.url;
    this.entities = new Entities(this.api);
    this.proposals = new Proposals(this.api);
    this.knowledge = new Knowledge(this.api);
  }

  /** Who this key is, and which scopes it holds. */
  async me(): Promise<Schemas["MeOutput"]> {
    return this.api.call("GET", "me");
  }

  /** Add what was said since the last call, and get the context for the reply. A string is the user's message. */
  async turn(
    session: string,
    about: string,
    said: string | Message | Message[],
    options?: Options<"TurnInputRequest", "session" | "about" | "messages">,
  ): Promise<Turn> {
    const messages = typeof said === "string" ? [{ role: "user", content: said }] : [said].flat();
    return this.api.call("POST", "turns", { ...options, session, about, messages }, { slow: messages.length > 2 });
  }

  async remember(content: string, options?: Omit<Draft, "content">): Promise<Memory> {
    return this.api.call("POST", "memories", { ...options, content });
  }

  /** Store up to 1,000, all or none. */
  async rememberMany(drafts: (string | Draft)[]): Promise<Schemas["BatchOutput"]["results"]> {
    const memories = drafts.map((each) => (typeof each === "string" ? { content: each } : each));
    return (await this.api.call<Schemas["BatchOutput"]>("POST", "memories/batch", { memories }, { slow: true }))
      .results;
  }

  async recall(query: string, options?: Options<"RecallInputRequest", "query">): Promise<Schemas["RecallOutput"]> {
    return this.api.call("POST", "memories/recall", { ...options, query }, { slow: options?.depth === "deep" });
  }

  /** One block of text for a prompt. */
  async context(query: string, options?: Options<"ContextInputRequest", "query">): Promise<Context> {
    return this.api.call("POST", "context", { ...options, query });
  }

  memories(filters?: Filters<"memories">): AsyncGenerator<Memory> {
    return this.api.list("memories", filters);
  }

  async get(id: string): Promise<Memory> {
    return this.api.call("GET", `memories/${segment(id)}`);
  }

  /** Replace the fields given. With `version`, only if the memory is still at that one. */
  async update(id: string, change: Options<"FieldsInputRequest"> & { version?: number }): Promise<Memory> {
    const { version, ...fields } = change;
    return this.api.call("PATCH", `memories/${segment(id)}`, fields, { version });
  }

  /** Supersede a memory by a later one. With `outdated` false, say that both hold. */
  async markOutdated(id: string, by: string, outdated = true): Promise<Memory> {
    return this.api.call("POST", `memories/${segment(id)}/outdated`, { by, outdated });
  }

  /** Forget what meets all the criteria, and count it. */
  async forget(criteria: Options<"ForgetInputRequest">): Promise<number> {
    return (await this.api.call<Schemas["ForgetOutput"]>("POST", "memories/forget", criteria, { slow: true }))
      .forgotten;
  }

  /** Bring back a forgotten memory, or an earlier version of one. */
  async restore(id: string, options: Options<"RestoreInputRequest"> = {}): Promise<Memory> {
    return this.api.call("POST", `memories/${segment(id)}/restore`, options);
  }

  /** Mint a short-lived key that reaches only these scopes and records. It lives an hour unless told otherwise. */
  async narrowedKey(
    options: Options<"NarrowingInputRequest", "ttl_seconds"> & { ttl_seconds?: number },
  ): Promise<string> {
    return (await this.api.call<Schemas["NarrowedKeyOutput"]>("POST", "keys", { ttl_seconds: 3600, ...options }))
      .api_key;
  }

  /** Resolves once a job is done. */
  async wait(job: Job, timeoutMs = 300_000): Promise<Job> {
    return waitFor(this.api, "jobs", job, timeoutMs);
  }

  /** Call any route below `/api/v1`, with the same retries and errors. */
  async request<T = unknown>(method: string, path: string, body?: object, options?: RequestOptions): Promise<T> {
    return this.api.call(method.toUpperCase(), path, body, options);
  }
}
