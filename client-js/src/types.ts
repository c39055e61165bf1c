/** Short names for the shapes of the API. `schema.ts` is generated from docs/openapi.yaml by the build. */

import type { components, paths } from "./schema.js";

export type { paths };
export type Schemas = components["schemas"];

export type Memory = Schemas["MemoryOutput"];
export type Draft = Schemas["DraftInputRequest"];
export type Context = Schemas["ContextOutput"];
export type Turn = Schemas["TurnOutput"];
export type Message = Schemas["MessageInputRequest"];
export type Entity = Schemas["EntityOutput"];
export type EntityChange = Schemas["EditInputRequest"];
export type Proposal = Schemas["ProposalOutput"];
export type Document = Schemas["DocumentOutput"];
export type Job = Schemas["JobOutput"];

/** A request's fields, without those that a method takes as arguments of their own. */
export type Options<Name extends keyof Schemas, Taken extends string = never> = Omit<Schemas[Name], Taken>;

/** The filters of a listing. */
export type Filters<Route extends string> = `/api/v1/${Route}` extends infer Path extends keyof paths
  ? paths[Path] extends { get: { parameters: { query?: infer Query } } }
    ? Omit<NonNullable<Query>, "cursor" | "limit">
    : never
  : never;
