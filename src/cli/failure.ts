import { RankscopeError } from "../model/error.ts";
import { say } from "./say.ts";

/** Says on stderr what went wrong and gives the exit status for it. */
export function explainFailure(error: unknown): number {
  if (error instanceof Error && error.name === "AbortError") return 130;
  say(describe(error));
  return 2;
}

function describe(error: unknown): string {
  if (error instanceof RankscopeError) return error.cure ? `${error.message}\n${error.cure}` : error.message;
  // The system's own errors name their cause and path.
  if (error instanceof Error && "syscall" in error) return error.message;
  return `internal error; please report it.\n${error instanceof Error ? error.stack : error}`;
}
