import { JobFailed, Unavailable } from "./errors.js";
import { type Api, segment, sleep } from "./requests.js";
import type { Document, Job } from "./types.js";

export async function waitFor<Work extends Job | Document>(
  api: Api,
  route: string,
  work: Work,
  timeoutMs: number,
): Promise<Work> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 100; !["done", "ready", "failed"].includes(work.status); pause = Math.min(pause * 1.5, 2000)) {
    if (Date.now() >= deadline) {
      throw new Unavailable(`${work.id} is still ${work.status}. The server carries on.`, {
        problem: { code: "timeout" },
      });
    }
    await sleep(pause);
    work = await api.call("GET", `${route}/${segment(work.id)}`);
  }
  if (work.status === "failed")
    throw new JobFailed(work.error?.detail ?? `${work.id} failed.`, { problem: { ...work.error } });
  return work;
}
