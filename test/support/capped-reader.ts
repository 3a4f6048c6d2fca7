/** The process that `capped.ts` starts. It reads each input that it is sent, and uses it as the commands do. */
import { rmSync } from "node:fs";
import { breakdownTables } from "../../src/analysis/breakdown.ts";
import type * as Library from "../../src/index.ts";
import { screenOf } from "../../src/terminal/screen.ts";
import { summaryText } from "../../src/terminal/summary.ts";
import type { Answer, Question } from "./capped.ts";

/** The built one, whose parts load without tsx. */
const library: typeof Library = await import(new URL("../../dist/index.js", import.meta.url).href);

/** Writing takes long for many ranks, and meets no new case. */
const mostWrittenRanks = 1000;

function refusalOf(error: unknown): string {
  if (error instanceof library.RankscopeError) return error.message;
  throw error;
}

async function write(run: Library.Run, { output, format }: Question): Promise<void> {
  rmSync(output, { recursive: true, force: true });
  await (format === "page" ? library.writePage(run, output) : library.exportRun(run, format, output));
}

async function answer(question: Question): Promise<Answer> {
  const run = await library.open(question.path).catch(refusalOf);
  if (typeof run === "string") return { refusal: run };
  summaryText(screenOf({}), library.report(run), run.path, run.profile);
  library.breakdown(run, breakdownTables);
  if (run.job) await library.stuck(run).catch(refusalOf);
  if (run.profile.run.ranks <= mostWrittenRanks) await write(run, question).catch(refusalOf);
  return { profile: run.profile, trace: run.replay?.summary ?? null };
}

// Any other error ends the process, with its stack on stderr.
process.on("message", async (question: Question) => process.send?.(await answer(question)));
