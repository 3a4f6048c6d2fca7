/** The size of pages, the time to their first screen, and the frame rate of zooming. */
import { statSync } from "node:fs";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { medianOf, sumsByKey } from "../src/analysis/spread.ts";
import { noShare, open, type Profile, type Run, writePage } from "../src/index.ts";
import { ascending, sumOf } from "../src/model/lists.ts";
import { type Samples, stackRankSchema, threadSchema } from "../src/model/samples.ts";
import { TableBuilder } from "../src/model/table.ts";
import { openPage, settled, startBrowser } from "../test/support/browser.ts";
import { compile, openmpi, profile, root, scratch } from "../test/support/mpi.ts";
import { writeSyntheticRun } from "../test/support/synthetic.ts";

const melt = "/usr/share/lammps/examples/melt/in.melt";
const loads = 7;
/** Each step of the ring makes three calls on each of two ranks. */
const ringSteps = 167_000;
const zoomFrames = 120;

/** The made-up ranks are nearly alike, which deflates far better than measured ones do. */
function roughen({ ranks, calls, pathRanks, peers, sizes, activity }: Profile): void {
  const scatter = (value: number): number => value * (0.7 + 0.3 * Math.random());
  const times = [ranks.mpiSeconds, calls.seconds, pathRanks?.seconds, peers?.receiveSeconds, sizes?.seconds];
  const waits = [ranks.waitSeconds, calls.waitSeconds, pathRanks?.waitSeconds, peers?.waitSeconds];
  for (const column of times) column?.set(column.map(scatter));
  for (const [at, column] of waits.entries()) column?.set(times[at]?.map((seconds) => seconds * Math.random()) ?? []);
  peers?.sentBytes.set(peers.sentBytes.map((bytes) => Math.round(scatter(bytes))));
  activity?.shares.set(activity.shares.map((share) => (share === noShare ? share : scatter(share))));
}

const [stackCount, stacksPerRank, functionCount, stackDepth] = [5000, 400, 400, 12];

/** As in real programs, a few stacks take most of the time, and each rank sees a different few of the many rare ones. */
function madeUpSamples({ ranks }: Profile): Samples {
  const frames = Array.from({ length: 10 * functionCount }, (_, at) => ({
    symbol: `app::Solver${Math.floor(at / 10)}::compute(int, double const*)`,
    file: `/home/user/app/src/solver${Math.floor(at / 10)}.cpp`,
    line: 100 + (at % 10),
    module: "app",
    offset: 4096 + 16 * at,
  }));
  const rows = new TableBuilder(stackRankSchema);
  const threads = new TableBuilder(threadSchema);
  for (let rank = 0; rank < ranks.length; rank++) {
    const drawn = Array.from({ length: 2 * stacksPerRank }, () => Math.floor(stackCount ** Math.random()) - 1);
    const stacks = ascending(drawn).slice(0, stacksPerRank);
    const weights = stacks.map((stack) => (0.5 + Math.random()) / (stack + 1));
    const workSeconds = ranks.wallSeconds[rank] - ranks.mpiSeconds[rank];
    const scale = workSeconds / sumOf(weights, Number);
    for (const [at, stack] of stacks.entries()) rows.add({ rank, stack, seconds: scale * weights[at] });
    const [blockedSeconds, queuedSeconds, probeSeconds] = [Math.random(), Math.random(), Math.random()].map(
      (x) => x / 10,
    );
    const stalls = { idleSeconds: 0, blockedSeconds, queuedSeconds, probeSeconds };
    const [cpuSeconds, mpiSeconds] = [ranks.wallSeconds[rank] - queuedSeconds, ranks.mpiSeconds[rank]];
    threads.add({ rank, thread: 0, cpuSeconds, workSeconds, mpiSeconds, ...stalls });
  }
  const stackRanks = rows.finish();
  const stacks = Array.from(sumsByKey(stackRanks.stack, stackRanks.seconds, stackCount), (seconds, id) => ({
    frames: Array.from({ length: stackDepth }, (_, depth) => frames[(31 * depth + 7 * (id >> depth)) % frames.length]),
    ...{ state: "running" as const, mainThread: true, region: -1, after: -1 },
    samples: Math.round(100 * seconds),
    seconds,
  }));
  return { periodSeconds: 0.01, stacks, stackRanks, threads: threads.finish() };
}

async function write(name: string, run: Run): Promise<string> {
  const file = join(scratch(), "page.html");
  const started = performance.now();
  await writePage(run, file);
  const seconds = (performance.now() - started) / 1000;
  console.log(`${name}: ${(statSync(file).size / 1e6).toFixed(2)} MB, written in ${seconds.toFixed(2)} s`);
  return file;
}

/** From the start of navigation: until the verdict, figures and findings are painted, and until the rank chart is too. */
async function loadMilliseconds(browser: Browser, file: string): Promise<[painted: number, complete: number]> {
  const { page } = await openPage(browser, file);
  const times = await page.evaluate(async (): Promise<[number, number]> => {
    while (performance.now() < 30_000) {
      await new Promise(requestAnimationFrame);
      const [paint] = performance.getEntriesByName("first-contentful-paint");
      if (paint && document.querySelector("canvas")) return [paint.startTime, performance.now()];
    }
    throw new Error("The page drew no chart. Build it again with npm run build.");
  });
  await page.close();
  return times;
}

async function compareLoads(browser: Browser, small: string, large: string): Promise<void> {
  const rounds: number[][][] = [];
  for (let round = 0; round < loads; round++) {
    rounds.push([await loadMilliseconds(browser, small), await loadMilliseconds(browser, large)]);
  }
  for (const [moment, name] of ["first screen", "with its chart of ranks"].entries()) {
    const [quick, slow] = [0, 1].map((file) => medianOf(rounds.map((round) => round[file][moment])));
    console.log(
      `${name}: ${slow.toFixed(0)} ms against ${quick.toFixed(0)} ms for LAMMPS, ${(slow / quick).toFixed(2)}×`,
    );
  }
}

async function timeViews(browser: Browser, file: string): Promise<void> {
  for (const hash of ["view=code", "view=code&compare=rest", "focus=Solver3::compute"]) {
    const { page } = await openPage(browser, file, `#${hash}`);
    await settled(page);
    console.log(`opening #${hash}: ${(await page.evaluate(() => performance.now())).toFixed(0)} ms`);
    await page.close();
  }
}

/** Turns the wheel once in each frame, far in and out again. */
async function zoom(browser: Browser, name: string, file: string, view: string, pixelsPerFrame: number): Promise<void> {
  const { page } = await openPage(browser, file, `#view=${view}`);
  await settled(page);
  const frames = await page
    .locator("canvas")
    .last()
    .evaluate(
      async (canvas, [count, pixels]) => {
        const { left, top, width, height } = canvas.getBoundingClientRect();
        const at = { clientX: left + 0.6 * width, clientY: top + 0.53 * height };
        const stamps: number[] = [];
        for (let frame = 0; frame <= count; frame++) {
          await new Promise(requestAnimationFrame);
          stamps.push(performance.now());
          canvas.dispatchEvent(new WheelEvent("wheel", { ...at, deltaY: frame < count / 2 ? -pixels : pixels }));
        }
        return stamps.slice(1).map((stamp, frame) => stamp - stamps[frame]);
      },
      [zoomFrames, pixelsPerFrame],
    );
  await page.close();
  const rate = (1000 * frames.length) / frames.reduce((sum, frame) => sum + frame);
  const slow = frames.toSorted((a, b) => a - b)[Math.floor(0.95 * frames.length)];
  console.log(`zooming ${name}: ${rate.toFixed(0)} frames a second, 95% of them within ${slow.toFixed(0)} ms`);
}

/** Takes the number of ranks of the large run, 10,000 by default. */
export async function run([count = "10000"]: string[] = []): Promise<void> {
  const lammps = await profile(openmpi, 4, ["lmp", "-in", melt, "-log", "none", "-screen", "none"]);
  const small = await write("LAMMPS on 4 ranks", await open(lammps.run));

  const madeUp = await open(writeSyntheticRun(join(scratch(), "large"), { ranks: Number(count) }));
  roughen(madeUp.profile);
  const large = await write(
    `${count} ranks, each with 100 call paths, 26 peers, ${stacksPerRank} stacks and noisy times`,
    { ...madeUp, profile: { ...madeUp.profile, samples: madeUpSamples(madeUp.profile) } },
  );

  const ring = compile(openmpi, "page/ring.c", ["-I", join(root, "include")]);
  const traced = await open((await profile(openmpi, 2, [ring, `${ringSteps}`], { flags: ["--trace"] })).run);
  const timeline = await write(`a trace of ${traced.replay?.summary.calls} calls`, traced);

  const browser = await startBrowser();
  try {
    await compareLoads(browser, small, large);
    await timeViews(browser, large);
    await zoom(browser, "the matrix", large, "communication", 4 * Math.log2(Number(count) / 8));
    await zoom(browser, "the timeline", timeline, "timeline", 64);
  } finally {
    await browser.close();
  }
}
