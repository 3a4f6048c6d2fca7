/** `npm run bench -- [NAME [ARGUMENT...]]` runs the benchmark bench/NAME.ts; by default the cost per call. */
import { readdirSync } from "node:fs";

const names = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith(".ts") && file !== "main.ts")
  .map((file) => file.slice(0, -".ts".length));
const name = process.argv[2] ?? "percall";
if (!names.includes(name)) {
  console.error(`There is no benchmark "${name}". Choose from: ${names.join(", ")}.`);
  process.exit(2);
}
const benchmark: { run(options: string[]): Promise<void> } = await import(`./${name}.ts`);
await benchmark.run(process.argv.slice(3));
