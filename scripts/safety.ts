/**
 * `npm run safety -- [ROUNDS]` runs the tests of safety 30 times in a row, or as often as asked. They have no retries, and
 * one failure ends the run: a fault that shows in one run of ten is still found 96 times in 100.
 */
import { spawnSync } from "node:child_process";

const rounds = Number(process.argv[2] ?? 30);
if (!(Number.isInteger(rounds) && rounds > 0)) {
  console.error("Give the number of rounds, such as 30.");
  process.exit(2);
}
for (let round = 1; round <= rounds; round++) {
  const started = performance.now();
  // The jobs mostly sleep, so each of the three files can have a worker.
  const words = ["run", "--maxWorkers=3", "test/safety"];
  const { status, stdout, stderr } = spawnSync("node_modules/.bin/vitest", words, { encoding: "utf8" });
  if (status !== 0) {
    console.error(`${stdout}${stderr}\nRound ${round} of ${rounds} failed.`);
    process.exit(1);
  }
  console.log(`Round ${round} of ${rounds} passed in ${Math.round((performance.now() - started) / 1000)} s.`);
}
