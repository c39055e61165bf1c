export { Rollbook } from "./client.js";
export * from "./errors.js";
export type { Connection, RequestOptions } from "./requests.js";
export type * from "./types.js";
