/** After a crash, each host copies its staged counters once more. That can end a moment later than the launcher. */
import { setTimeout as sleep } from "node:timers/promises";
import { findRun } from "../record/find/folder.ts";
import { hostEntries } from "../record/host/scan.ts";
import { header } from "../record/layout/host.ts";

const patienceMilliseconds = 3000;
const pollMilliseconds = 25;

/** Resolves when the run has all final copies, or when those that are missing have had their time. */
export async function waitForFinalCopies(path: string): Promise<void> {
  const jobs = (await findRun(path))?.jobs ?? [];
  let pending = jobs.flatMap(({ files }) => hostEntries(files).map(({ name }) => ({ files, name })));
  for (const deadline = Date.now() + patienceMilliseconds; Date.now() < deadline; await sleep(pollMilliseconds)) {
    pending = pending.filter(({ files, name }) => {
      const bytes = Buffer.alloc(header.bytes);
      files.read(name, bytes, 0);
      const field = (name: keyof typeof header.at): number => bytes.readUInt32LE(header.at[name]);
      return field("hasCopier") && !field("finalCopy") && field("finished") < field("attached");
    });
    if (pending.length === 0) return;
  }
}
