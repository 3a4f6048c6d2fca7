import { Command } from "commander";
import { maskLine } from "../model/secrets.ts";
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
    .configureOutput({ outputError: (message, write) => write(maskLine(message)) })
    // Status 1 is kept for results, such as a slowdown that was found.
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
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
