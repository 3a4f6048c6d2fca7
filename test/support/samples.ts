/**
 * Made-up samples, from a few lines of text: ranks, seconds on each of them, the stack, and then any of `blocked`,
 * `idle`, `thread=N` and `after=PATH`.
 *
 *   withSamples(gridProfile(calls), `
 *     0    6  force.c:12:force<main.c:7
 *     1-3  2  force.c:12:force<main.c:7
 *     0-3  1  libblas.so:dgemm<libblas.so+4a20<main.c:9
 *     0-3  1  libgomp.so+20   idle thread=1`);
 *
 * Frames are written as in `gridProfile`. A sample is taken every 10 ms.
 */
import { groupBy, sumOf } from "../../src/model/lists.ts";
import type { Profile } from "../../src/model/profile.ts";
import { parseRanks } from "../../src/model/ranges.ts";
import { type SampleState, stackRankSchema, threadSchema } from "../../src/model/samples.ts";
import { type Row, tableOf } from "../../src/model/table.ts";
import { framesOf } from "./grid.ts";

const periodSeconds = 0.01;

function parse(text: string, size: number) {
  return text
    .trim()
    .split("\n")
    .flatMap((line) => {
      const [ranks, seconds, place, ...words] = line.trim().split(/ +/);
      const given = (name: string) => words.find((word) => word.startsWith(`${name}=`))?.split("=")[1];
      const state = (words.find((word) => ["blocked", "idle"].includes(word)) ?? "running") as SampleState;
      const [thread, after] = [Number(given("thread") ?? 0), Number(given("after") ?? -1)];
      const key = [place, state, thread === 0, after].join();
      return parseRanks(ranks, size).map((rank) => ({
        rank,
        seconds: Number(seconds),
        place,
        state,
        thread,
        after,
        key,
      }));
    })
    .sort((a, b) => a.rank - b.rank || a.thread - b.thread);
}

type Line = ReturnType<typeof parse>[number];

const secondsOf = (lines: Line[], state?: SampleState) =>
  sumOf(lines, (line) => (!state || line.state === state ? line.seconds : 0));

/** `thread` replaces metrics of each thread. */
export function withSamples(profile: Profile, text: string, thread: Partial<Row<typeof threadSchema>> = {}): Profile {
  const lines = parse(text, profile.run.ranks);
  const byStack = groupBy(lines, (line) => line.key);
  const stacks = [...byStack.values()].map((group) => ({
    frames: framesOf(group[0].place),
    state: group[0].state,
    mainThread: group[0].thread === 0,
    region: -1,
    after: group[0].after,
    samples: Math.round(secondsOf(group) / periodSeconds),
    seconds: secondsOf(group),
  }));
  const stackRanks = [...groupBy(lines, (line) => `${line.rank} ${line.key}`).values()].map((group) => ({
    stack: [...byStack.keys()].indexOf(group[0].key),
    rank: group[0].rank,
    seconds: secondsOf(group),
  }));
  const threads = [...groupBy(lines, (line) => `${line.rank} ${line.thread}`).values()].map((group) => ({
    rank: group[0].rank,
    thread: group[0].thread,
    cpuSeconds: secondsOf(group) - secondsOf(group, "blocked"),
    workSeconds: secondsOf(group, "running"),
    idleSeconds: secondsOf(group, "idle"),
    mpiSeconds: group[0].thread === 0 ? profile.ranks.mpiSeconds[group[0].rank] : 0,
    blockedSeconds: secondsOf(group, "blocked"),
    queuedSeconds: 0,
    probeSeconds: 0,
    ...thread,
  }));
  const tables = { stackRanks: tableOf(stackRankSchema, stackRanks), threads: tableOf(threadSchema, threads) };
  return { ...profile, samples: { periodSeconds, stacks, ...tables } };
}
