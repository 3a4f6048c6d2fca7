/** Reading an input in another process, which has a cap on its memory and is ended if it takes too long. */
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ExportFormat, Profile, TraceSummary } from "../../src/index.ts";
import { root, scratch } from "./mpi.ts";

export interface Question {
  readonly path: string;
  /** What to write from it, and where. */
  readonly format: ExportFormat | "page";
  readonly output: string;
}

export interface Reading {
  readonly profile: Profile;
  readonly trace: TraceSummary | null;
}

export type Answer = Reading | { readonly refusal: string };

const startSeconds = 120;

/** tsx is taken out again, since it would start a thread under the cap for what the library loads later. */
const startReader = `const unregister = (await import("tsx/esm/api")).register();
await import(${JSON.stringify(new URL("capped-reader.ts", import.meta.url))});
await unregister();
process.send("ready");`;

/**
 * V8's own limit leaves out typed arrays. The kernel's counts all writable memory, whether it is touched or not, so it
 * is set above what the process has already: some versions of Node.js reserve much.
 */
function capMemory(pid: number, mebibytes: number): void {
  const [, kibibytes] = /^VmData:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8")) ?? [];
  execFileSync("prlimit", [`--pid=${pid}`, "--core=0", `--data=${1024 * (Number(kibibytes) + 1024 * mebibytes)}`]);
}

export class CappedReader {
  private child: ChildProcess | undefined;
  private stderr = "";
  private readonly output = join(scratch(), "output");
  private readonly mebibytes: number;
  private readonly seconds: number;

  constructor({ mebibytes = 384, seconds = 20 } = {}) {
    this.mebibytes = mebibytes;
    this.seconds = seconds;
  }

  /** Rejects for a crash, a hang or an allocation past the cap. */
  async read(path: string, format: Question["format"] = "json"): Promise<Answer> {
    const child = this.child ?? (await this.start());
    child.send({ path, format, output: this.output } satisfies Question);
    return (await this.reply(child, this.seconds)) as Answer;
  }

  stop(): void {
    this.child?.kill("SIGKILL");
    this.child = undefined;
  }

  private async start(): Promise<ChildProcess> {
    const child = spawn(process.execPath, ["--input-type=module", "-e", startReader], {
      cwd: root,
      stdio: ["ignore", "ignore", "pipe", "ipc"],
      serialization: "advanced",
    });
    this.child = child;
    this.stderr = "";
    child.stderr?.setEncoding("utf8").on("data", (text) => {
      this.stderr += text;
    });
    await this.reply(child, startSeconds);
    capMemory(child.pid as number, this.mebibytes);
    return child;
  }

  private reply(child: ChildProcess, seconds: number): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const stopWaiting = (): void => {
        clearTimeout(limit);
        child.removeAllListeners("message").removeAllListeners("close");
      };
      const fail = (what: string): void => {
        stopWaiting();
        this.stop();
        reject(new Error(`The reader ${what}.\n${this.stderr}`));
      };
      const limit = setTimeout(() => fail(`gave no answer in ${seconds} s`), 1000 * seconds);
      child.on("close", () => fail("crashed"));
      child.on("message", (message) => {
        stopWaiting();
        resolve(message);
      });
    });
  }
}
