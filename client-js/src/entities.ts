/** Records, which are named as `type/key`, and the proposals to change them. */

import { Invalid, StaleVersion } from "./errors.js";
import { type Api, backoff, segment, sleep } from "./requests.js";
import type { Entity, EntityChange, Filters, Options, Proposal, Schemas } from "./types.js";

function pathOf(reference: string): string {
  const [type = "", ...key] = reference.split("/");
  if (!key.length) throw new Invalid(`"${reference}" names no record. Write it as type/key, such as customer/acme.`);
  return `entities/${segment(type)}/${segment(key.join("/"))}`;
}

export class Entities {
  constructor(private readonly api: Api) {}

  async create(
    type: string,
    name: string,
    options?: Options<"NewEntityInputRequest", "type" | "name">,
  ): Promise<Entity> {
    return this.api.call("POST", "entities", { ...options, type, name });
  }

  async get(reference: string, query?: { as_of?: string | Date }): Promise<Entity> {
    return this.api.call("GET", pathOf(reference), undefined, { query });
  }

  /** Only for its owner. With `version`, only if the record is still at that one. */
  async update(reference: string, change: Options<"UpdateInputRequest"> & { version?: number }): Promise<Entity> {
    const { version, ...body } = change;
    return this.api.call("PATCH", pathOf(reference), body, { version });
  }

  /** Read the record and write your change, and start again if someone else has written in between. */
  async modify(reference: string, change: (seen: Entity) => EntityChange, attempts = 10): Promise<Entity> {
    for (let attempt = 1; ; attempt++) {
      const seen = await this.get(reference);
      try {
        return await this.update(reference, { ...change(seen), version: seen.version });
      } catch (error) {
        if (!(error instanceof StaleVersion) || attempt >= attempts) throw error;
      }
      await sleep(backoff(attempt, 50));
    }
  }

  async propose(reference: string, change: EntityChange): Promise<Proposal> {
    return this.api.call("POST", `${pathOf(reference)}/proposals`, change);
  }

  async transfer(reference: string, owner: string): Promise<Entity> {
    return this.api.call("POST", `${pathOf(reference)}/transfer`, { owner });
  }

  async search(
    query?: string,
    options?: Options<"EntitySearchInputRequest", "query">,
  ): Promise<Schemas["EntitySearchOutput"]> {
    return this.api.call("POST", "entities/search", { ...options, query });
  }

  list(filters?: Omit<Filters<"entities">, "filter"> & { filter?: object }): AsyncGenerator<Entity> {
    return this.api.list("entities", filters);
  }
}

export class Proposals {
  constructor(private readonly api: Api) {}

  list(filters?: Filters<"proposals">): AsyncGenerator<Proposal> {
    return this.api.list("proposals", filters);
  }

  async accept(id: string, options: Options<"AcceptInputRequest"> = {}): Promise<Proposal> {
    return this.api.call("POST", `proposals/${segment(id)}/accept`, options);
  }

  async reject(id: string, options: Options<"ReasonInputRequest"> = {}): Promise<Proposal> {
    return this.api.call("POST", `proposals/${segment(id)}/reject`, options);
  }

  async withdraw(id: string, options: Options<"ReasonInputRequest"> = {}): Promise<Proposal> {
    return this.api.call("POST", `proposals/${segment(id)}/withdraw`, options);
  }
}
