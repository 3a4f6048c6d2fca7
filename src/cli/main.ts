import { Command } from "commander";
import { writeFailure } from "../system/output.ts";
import { packageVersion } from "../system/package.ts";
import { explainFailure } from "./failure.ts";
import { raiseStoppingSignal } from "./progress.ts";

/** Each is a file in commands/ that exports `define`. */
const commandNames =
  "run report predict view top stuck diff scaling export pack collect history query env flags doctor demo".split(" ");

/** Loading only the command that was asked for keeps start-up near that of Node itself. */
async function parse(): Promise<void> {
  const asked = process.argv[2];
  const program = new Command("rankscope")
    .description("Where an MPI program spends its time, who waits for whom, and why it hung.")
    .version(packageVersion())
    .enablePositionalOptions()
    .showHelpAfterError("(add --help for usage)")
    .addHelpText("after", "\nStart with:\n  rankscope run -- mpirun -n 4 ./app");
  for (const name of commandNames.includes(asked) ? [asked] : commandNames) {
    const { define }: { define(command: Command): void } = await import(`./commands/${name}.ts`);
    define(program.command(name));
  }
  // A reader such as `head` may close the pipe early; that is no failure. Using the stream opens descriptors, so this
  // comes after `run` has noted those that it inherited.
  process.stdout.on("error", (error: NodeJS.ErrnoException) =>
    process.exit(error.code === "EPIPE" ? 0 : explainFailure(writeFailure("standard output", error))),
  );
  await program.parseAsync();
}

parse().catch((error: unknown) => {
  process.exitCode = explainFailure(error);
  raiseStoppingSignal();
});
