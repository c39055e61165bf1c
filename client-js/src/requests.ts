/** Sending a request, and sending it again where that is safe. */

import * as errors from "./errors.js";

export interface Connection {
  /** The default is `ROLLBOOK_URL`, or else http://127.0.0.1:8000. */
  url?: string;
  /** The default is `ROLLBOOK_API_KEY`. */
  apiKey?: string;
  /** For each try. The default is 30,000. */
  timeoutMs?: number;
  /** The default is 3. */
  retries?: number;
}

export interface RequestOptions {
  query?: Record<string, unknown>;
  /** The write is refused unless the item is still at this version. */
  version?: number;
  /** For what embeds many texts, waits on a chat model or carries a file. */
  slow?: boolean;
}

const SLOW_MS = 300_000;
const LONGEST_PAUSE_MS = 60_000;
const NEVER_SENT = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];
const BY_STATUS: Record<number, new (message: string, facts: errors.ErrorFacts) => errors.RollbookError> = {
  400: errors.Invalid,
  401: errors.Unauthorized,
  403: errors.Forbidden,
  404: errors.NotFound,
  409: errors.Conflict,
  412: errors.StaleVersion,
  413: errors.Invalid,
  429: errors.RateLimited,
};

export class Api {
  readonly url: string;
  readonly #key: string;
  readonly #timeoutMs: number;
  readonly #retries: number;

  constructor({ url, apiKey, timeoutMs = 30_000, retries = 3 }: Connection) {
    const environment = globalThis.process?.env ?? {};
    this.url = (url || environment.ROLLBOOK_URL || "http://127.0.0.1:8000").replace(/(\/api\/v1)?\/*$/, "");
    // An empty key is a mistake, and must not fall back on one that may hold more.
    this.#key = (apiKey ?? environment.ROLLBOOK_API_KEY ?? "").trim();
    this.#timeoutMs = timeoutMs;
    this.#retries = retries;
    if (!/^[!-~]+$/.test(this.#key)) {
      throw new errors.Unauthorized("Give an API key, which begins with rb_: pass apiKey, or set ROLLBOOK_API_KEY.");
    }
    if (!/^https?:\/\//.test(this.url) || !URL.canParse(this.url)) {
      throw new errors.Invalid("Rollbook's URL begins with http:// or https://, as in http://127.0.0.1:8000.");
    }
  }

  async call<T>(method: string, path: string, body?: object, options: RequestOptions = {}): Promise<T> {
    const url = new URL(`${this.url}/api/v1/${path.replace(/^\//, "")}`);
    for (const [name, value] of Object.entries(options.query ?? {})) {
      if (value instanceof Date) url.searchParams.set(name, value.toISOString());
      else if (value != null) url.searchParams.set(name, typeof value === "object" ? asJson(value) : String(value));
    }
    const headers: Record<string, string> = { Authorization: `Bearer ${this.#key}`, Accept: "application/json" };
    if (method === "POST") headers["Idempotency-Key"] = crypto.randomUUID();
    if (options.version !== undefined) headers["If-Match"] = `"${options.version}"`;
    const content = body instanceof FormData ? body : body && asJson(body);
    if (typeof content === "string") headers["Content-Type"] = "application/json";
    const timeoutMs = Math.max(this.#timeoutMs, options.slow ? SLOW_MS : 0);
    return (await this.#send(url, { method, headers, body: content, redirect: "manual" }, timeoutMs)) as T;
  }

  async *list<T>(path: string, query: Record<string, unknown> = {}): AsyncGenerator<T> {
    let cursor: string | null = null;
    do {
      const options: RequestOptions = { query: { limit: 100, ...query, cursor } };
      const page = await this.call<{ results: T[]; next: string | null }>("GET", path, undefined, options);
      yield* page.results;
      // Only the cursor is taken: behind a proxy the link may name another host, which must not get the key.
      cursor = page.next && new URL(page.next).searchParams.get("cursor");
    } while (cursor);
  }

  async #send(url: URL, request: RequestInit, timeoutMs: number): Promise<unknown> {
    // The server replays a POST by its idempotency key. Other writes are sent again only if they cannot have landed.
    const repeatable = request.method === "GET" || request.method === "POST";
    let inDoubt = false;
    for (let attempt = 0; ; attempt++) {
      let error: errors.RollbookError, again: boolean;
      try {
        const response = await fetch(url, { ...request, signal: AbortSignal.timeout(timeoutMs) });
        const answer = parsed(await response.text());
        if (response.status === 204 || (response.ok && answer !== undefined)) return answer;
        error = errorOf(response, answer, url);
        again = response.status === 429 || (repeatable && [502, 503, 504].includes(response.status));
      } catch (cause) {
        const neverSent = NEVER_SENT.includes((cause as { cause?: { code?: string } }).cause?.code ?? "");
        inDoubt ||= !neverSent && request.method !== "GET";
        const doubt = inDoubt ? " The change may have been made." : "";
        error = new errors.Unavailable(`No answer from Rollbook at ${this.url}: ${cause}.${doubt}`, { cause });
        again = repeatable || neverSent;
      }
      const pause = error.retryAfter ? error.retryAfter * 1000 : backoff(attempt);
      if (!again || attempt >= this.#retries || pause > LONGEST_PAUSE_MS) throw error;
      await sleep(pause);
    }
  }
}

export function backoff(attempt: number, firstMs = 500): number {
  return firstMs * Math.min(2 ** attempt, 16) * (0.5 + Math.random() / 2);
}

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** A name as one part of a path. Servers decode `%2F` before routing, so a slash would lead to another route. */
export function segment(name: string): string {
  if (/^\.{0,2}$|\//.test(name)) {
    throw new errors.Invalid(`"${name}" cannot be a name or an id: it is empty, "." or "..", or holds "/".`);
  }
  return encodeURIComponent(name);
}

/** Left to itself, `JSON.stringify` turns NaN into null, which clears a field, and a Map or a Set into `{}`. */
export function asJson(value: object): string {
  try {
    return JSON.stringify(value, (name, inner) => {
      if ((typeof inner === "number" && !Number.isFinite(inner)) || inner instanceof Map || inner instanceof Set) {
        throw new TypeError(`${name} is ${inner}`);
      }
      return inner;
    });
  } catch (cause) {
    throw new errors.Invalid(`This cannot be sent as JSON: ${(cause as Error).message}.`, { cause });
  }
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function errorOf({ status, headers }: Response, answer: unknown, url: URL): errors.RollbookError {
  const ours = typeof answer === "object" && answer !== null && "code" in answer && "detail" in answer;
  const wait = headers.get("Retry-After") ?? "";
  const retryAfter = /^\d+$/.test(wait)
    ? Number(wait)
    : Math.max(0, (Date.parse(wait) - Date.now()) / 1000) || undefined;
  const facts = {
    status,
    retryAfter,
    requestId: headers.get("X-Request-Id") ?? undefined,
    problem: ours ? answer : {},
  };
  let kind = status >= 500 ? errors.Unavailable : (BY_STATUS[status] ?? errors.RollbookError);
  if (ours && answer.code === "not_owner") kind = errors.NotOwner;
  // Callers take `NotFound` for an empty answer, which a wrong URL must not pass for.
  if (!ours && status === 404) kind = errors.RollbookError;
  const foreign = `${url.origin}${url.pathname} answered ${status}, and not as Rollbook does. Check the URL.`;
  return new kind(ours ? String(answer.detail) : foreign, facts);
}
