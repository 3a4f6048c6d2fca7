import type { Command } from "commander";
import { type Check, type DoctorOptions, examine } from "../../launch/doctor.ts";
import { pad, paragraph, type Screen, screenOf, type Tone } from "../../terminal/screen.ts";
import { mpiccFlags, sayCompiling } from "../recording.ts";

const tones: Record<Check["state"], Tone> = { ok: "good", warning: "warning", problem: "bad" };

export function define(command: Command): void {
  command
    .description("check that jobs can be profiled here, and compile the profiling library (the probe)")
    .option(mpiccFlags, "check only the MPI of this compiler wrapper")
    .addHelpText("after", "\nThe exit status is 1 if a problem was found.")
    .action(async (options: DoctorOptions) => {
      for await (const check of examine({ ...options, onCompile: sayCompiling })) {
        console.log(checkText(screenOf(process.stdout), check));
        if (check.state === "problem") process.exitCode = 1;
      }
    });
}

function checkText(screen: Screen, { subject, state, lines }: Check): string {
  const lead = pad(subject, 10) + pad(state, 9);
  const leadOf = (index: number): string => (index === 0 ? lead : " ".repeat(lead.length));
  return lines
    .flatMap((line, index) => paragraph(screen, line, { lead: leadOf(index), leadTone: tones[state] }))
    .join("\n");
}
