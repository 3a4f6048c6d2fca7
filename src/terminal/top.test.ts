import { describe, expect, it } from "vitest";
import type { Pulse } from "../analysis/live/pulse.ts";
import { textWidth } from "./screen.ts";
import { renderTop } from "./top.ts";

function frame(shares: ArrayLike<number>, width: number, height: number, more: Partial<Pulse> = {}) {
  const code = (line: number) => ({
    symbol: "solve",
    file: "/src/solver.c",
    line,
    module: null,
    via: null,
    from: null,
  });
  const site = (line: number) => ({
    function: "MPI_Allreduce",
    frames: [],
    place: code(line),
    ...{ share: 0.1, callsPerSecond: 1e4, bytesPerSecond: 1e6 },
  });
  const pulse: Pulse = {
    ...{ status: "running", command: "./app", hosts: 80, wallSeconds: 90, dataAgeSeconds: null, windowSeconds: 2 },
    ...{ mpiShare: 0.9, callsPerSecond: 1e7, sentBytesPerSecond: 1e9, receivedBytesPerSecond: 1e9 },
    fileBytesPerSecond: 0,
    rankShares: Float32Array.from(shares),
    course: Array(128).fill(0.5),
    sites: Array.from({ length: 40 }, (_, line) => site(line)),
    compute: [1, 2].map((line) => ({
      ...code(line),
      activity: "computing",
      share: 0.05,
      most: { rank: 7321, share: 0.9 },
    })),
    ...more,
  };
  return renderTop({ path: "app.rankscope", pulse, stuck: null }, { width, clips: true, colour: false }, height);
}

describe("renderTop", () => {
  it("shows the one rank in 10,000 that the others wait for", () => {
    const lines = frame(new Float32Array(10_000).fill(0.95).fill(0.05, 7321, 7322), 80, 23);
    expect(lines.join("\n")).toContain("least 5.0% (rank 7321)");
    expect(lines.join("\n")).toMatch(/50 ranks in each block +▼ one rank is far lower/);
    expect(lines).toContain(` 7000 ${"█".repeat(6)}▼${"█".repeat(53)}`);
    expect(lines.filter((line) => line.includes("MPI_Allreduce")).length).toBeGreaterThan(1);
    expect(lines.join("\n")).toMatch(/5.0% +90% \(rank 7321\) +solve +solver.c:1\n/);
  });

  it.each([1, 4, 5, 24, 200, 100_000])("fits %i ranks into any terminal", (ranks) => {
    for (const width of [40, 57, 80, 200]) {
      for (const height of [1, 12, 23, 60]) {
        const lines = frame(new Float32Array(ranks).fill(0.5), width, height);
        expect(lines.length).toBeLessThanOrEqual(height);
        expect(Math.max(...lines.map(textWidth))).toBeLessThanOrEqual(width);
      }
    }
  });

  it("shows what is unknown as such, how old the data is, and a command as text", () => {
    const text = frame([0.5, Number.NaN], 80, 23, { dataAgeSeconds: 42, command: "a\x1b[2Jb" }).join("\n");
    expect(text).toMatch(/ 1 ·+ +\?/);
    expect(text).toContain("data up to 42.0 s old · a\\x1b[2Jb");
  });
});
