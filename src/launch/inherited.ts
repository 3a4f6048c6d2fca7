/**
 * Gives a job what it would have inherited from its caller, had Node.js not stood in between.
 *
 * Before any script runs, Node.js raises the limit on open files, stops ignoring signals (such as the SIGHUP of
 * `nohup`), and arranges for descriptors above 2 to be closed in its children. The descriptors can still be found. The
 * limit and the signals cannot, so the `rankscope` command begins as a shell script that notes them.
 */
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { bytesPrefix } from "./raw-bytes.ts";

const stateVariable = "RANKSCOPE_CALLER_STATE";
const environmentVariable = "RANKSCOPE_CALLER_ENVIRONMENT";

/**
 * One line of shell that notes the caller's state for `run`. The environment is noted too, because dash drops variables
 * with unusual names, such as bash's exported functions. Linux refuses a variable above 128 KiB.
 */
export const noteCallerState = [
  'if [ "$1" = run ]; then',
  `${stateVariable}=$({ grep -hE '^(Sig(Blk|Ign)|Max open)' /proc/self/status /proc/self/limits; } 2>/dev/null);`,
  `${environmentVariable}=$({ base64 /proc/$$/environ; } 2>/dev/null);`,
  `[ \${#${environmentVariable}} -lt 120000 ] || ${environmentVariable}=;`,
  `export ${stateVariable} ${environmentVariable}; fi`,
].join(" ");

/** The first lines of the command's file. A shell runs the second one, and Node.js takes it for a string and a comment. */
export const shellPreamble = `#!/bin/sh\n":" //; ${noteCallerState}; exec node "$0" "$@"`;

export interface Inherited {
  readonly env: NodeJS.ProcessEnv;
  readonly stdio: readonly ("inherit" | "ignore" | number)[];
  /** Programs that restore the limit and the signals, and then become the command that follows these words. */
  readonly prefix: readonly string[];
  /** More such programs, which restore the arguments of `command` and the variables that are not valid UTF-8. */
  readonly restoringBytes: (command: readonly string[]) => string[];
  /** The numbers of the signals that the caller ignores. */
  readonly ignoredSignals: readonly number[];
}

/** Call this once, before this process has opened a file or used one of its streams. */
export function takeInherited(): Inherited {
  const stdio = inheritedStdio();
  const { [stateVariable]: state = "", [environmentVariable]: encoded } = process.env;
  delete process.env[stateVariable];
  delete process.env[environmentVariable];
  const ignoredSignals = signalsIn(state, "SigIgn");
  const prefix = [...limitPrefix(state), ...signalPrefix(ignoredSignals, signalsIn(state, "SigBlk"))];
  const variables = Buffer.from(encoded ?? "", "base64");
  const restoringBytes = (command: readonly string[]): string[] => bytesPrefix(command, variables);
  return { env: encoded ? decodeEnvironment(variables) : process.env, stdio, prefix, restoringBytes, ignoredSignals };
}

function decodeEnvironment(variables: Buffer): NodeJS.ProcessEnv {
  const entries = variables.toString().split("\0");
  return Object.fromEntries(entries.filter((entry) => entry.includes("=")).map((entry) => entry.split(/=(.*)/s, 2)));
}

/** Reads a mask of /proc/PID/status, in which bit 0 stands for signal 1. The C library keeps 32 and 33 for itself. */
function signalsIn(status: string, name: string): number[] {
  const mask = BigInt(`0x${new RegExp(`^${name}:\\s*([0-9a-f]+)`, "m").exec(status)?.[1] ?? 0}`);
  const all = Array.from({ length: 64 }, (_, bit) => bit + 1);
  return all.filter((signal) => signal !== 32 && signal !== 33 && (mask >> BigInt(signal - 1)) & 1n);
}

function limitPrefix(state: string): string[] {
  const softLimit = (limits: string): string | undefined => /^Max open files\s+(\d+)/m.exec(limits)?.[1];
  const limit = softLimit(state);
  if (!limit || limit === softLimit(readFileSync("/proc/self/limits", "latin1"))) return [];
  return firstThatWorks([["prlimit", `--nofile=${limit}:`, "--"]]);
}

/** `env` has these options from coreutils 8.31. Before that, `nohup` at least restores the commonest case. */
function signalPrefix(ignored: readonly number[], blocked: readonly number[]): string[] {
  const option = (name: string, signals: readonly number[]): string[] =>
    signals.length > 0 ? [`--${name}-signal=${signals.join(",")}`] : [];
  const options = [...option("ignore", ignored), ...option("block", blocked)];
  if (options.length === 0) return [];
  // `nice` changes nothing here. It keeps `env` from taking a program with "=" in its path for a variable.
  return firstThatWorks([["env", ...options, "nice", "-n", "0"], ...(ignored.includes(1) ? [["nohup"]] : [])]);
}

function firstThatWorks(prefixes: readonly string[][]): string[] {
  const works = ([program, ...words]: string[]): boolean =>
    spawnSync(program, [...words, "true"], { stdio: "ignore" }).status === 0;
  return prefixes.find(works) ?? [];
}

/** What each open descriptor of a process leads to, such as `pipe:[4711]`. */
function descriptorsOf(pid: number): Map<number, string> {
  const orNothing = <T>(read: () => T[]): T[] => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  const targetOf = (name: string) =>
    orNothing(() => [[Number(name), readlinkSync(`/proc/${pid}/fd/${name}`)] as const]);
  return new Map(orNothing(() => readdirSync(`/proc/${pid}/fd`)).flatMap(targetOf));
}

/**
 * Node's own descriptors are nameless kernel objects, and pipes of which it has both ends. A caller may pass both ends
 * of a pipe too, as `make` does, but then it holds that pipe itself.
 */
function inheritedStdio(): Inherited["stdio"] {
  const own = descriptorsOf(process.pid);
  const targets = [...own.values()];
  const shared = new Set([...descriptorsOf(process.ppid).values(), own.get(0), own.get(1), own.get(2)]);
  const isNodes = (target: string): boolean =>
    target.startsWith("anon_inode:") ||
    (target.startsWith("pipe:") && targets.indexOf(target) !== targets.lastIndexOf(target) && !shared.has(target));
  const passed = [...own].filter(([, target]) => !isNodes(target)).map(([descriptor]) => descriptor);
  return Array.from({ length: Math.max(2, ...passed) + 1 }, (_, descriptor) => {
    if (descriptor <= 2) return "inherit";
    return passed.includes(descriptor) ? descriptor : "ignore";
  });
}
