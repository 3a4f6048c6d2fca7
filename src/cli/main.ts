import { Command } from "commander";
import { packageVersion } from "../system/package.ts";
import { explainFailure } from "./failure.ts";
import { raiseStoppingSignal } from "./progress.ts";

/** Each is a file in commands/ that exports `define`. */
const commandNames = "run report view top stuck diff scaling export pack env flags doctor demo".split(" ");

interface CommandModule {
  define(command: Command): void;
}

const program = new Command("rankscope")
  .description("Where an MPI program spends its time, who waits for whom, and why it hung.")
  .version(packageVersion())
  .enablePositionalOptions()
  .showHelpAfterError("(add --help for usage)")
  .addHelpText("after", "\nStart with:\n  rankscope run -- mpirun -n 4 ./app");

/** Loading only the command that was asked for keeps start-up near that of Node itself. */
async function main(asked: string): Promise<void> {
  for (const name of commandNames.includes(asked) ? [asked] : commandNames) {
    const module: CommandModule = await import(`./commands/${name}.ts`);
    module.define(program.command(name));
  }
  await program.parseAsync();
}

// A reader such as `head` may close the pipe early; that is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) =>
  process.exit(error.code === "EPIPE" ? 0 : explainFailure(error)),
);

main(process.argv[2]).catch((error: unknown) => {
  process.exitCode = explainFailure(error);
  raiseStoppingSignal();
});
