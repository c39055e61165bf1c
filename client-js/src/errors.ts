/** What the client throws. */

export interface ErrorFacts {
  status?: number;
  problem?: Record<string, unknown>;
  requestId?: string;
  retryAfter?: number;
  cause?: unknown;
}

/** `message` names the cause and the fix, `code` is stable, and `problem` is all that the server said. */
export class RollbookError extends Error {
  static readonly code: string = "error";

  readonly code: string;
  readonly status?: number;
  readonly problem: Record<string, unknown>;
  /** The messages by field. */
  readonly errors: Record<string, string[]>;
  readonly requestId?: string;
  /** In seconds. */
  readonly retryAfter?: number;

  constructor(message: string, { problem = {}, cause, ...facts }: ErrorFacts = {}) {
    super(message, cause === undefined ? {} : { cause });
    this.name = new.target.name;
    this.code = String(problem.code ?? new.target.code);
    this.problem = problem;
    this.errors = (problem.errors ?? {}) as Record<string, string[]>;
    this.status = facts.status;
    this.requestId = facts.requestId;
    this.retryAfter = facts.retryAfter;
  }
}

/** A bad or oversized value. */
export class Invalid extends RollbookError {
  static override readonly code = "invalid";
}

/** The key is missing, unknown, revoked or expired. */
export class Unauthorized extends RollbookError {
  static override readonly code = "unauthorized";
}

/** The key's grants or a quota rule this out. */
export class Forbidden extends RollbookError {}

/** Someone else owns the record or the field. Propose the change instead. */
export class NotOwner extends Forbidden {
  get owner(): string {
    return String(this.problem.owner ?? "");
  }
}

/** The item is missing, or this key may not read it. */
export class NotFound extends RollbookError {}

/** The request collides with what is stored. `code` says how. */
export class Conflict extends RollbookError {}

/** The item has changed since the version that the write named. */
export class StaleVersion extends RollbookError {}

export class RateLimited extends RollbookError {}

/** The server could not be reached, did not answer in time, or failed. */
export class Unavailable extends RollbookError {
  static override readonly code = "unavailable";
}

/** A job, or the reading of a document, ended in failure. */
export class JobFailed extends RollbookError {}
