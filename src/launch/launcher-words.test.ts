import { expect, test } from "vitest";
import type { CommandParts } from "../probe/discover/command.ts";
import { amendCommand } from "./launcher-words.ts";
import { preloadChanges } from "./preload.ts";
import { applyChanges } from "./variables.ts";

const changes = [...preloadChanges(["/p.so"]), { name: "OUT", value: "/run" }];

function amended(kind: "openmpi" | "hydra" | "srun" | "mpirun_rsh", line: string): string {
  const words = line.split(" ");
  const mpi = { link: "static", hasProbe: true } as const;
  const programs = words.flatMap((word, at) => (word === "app" ? [{ at, path: word, mpi }] : []));
  const parts: CommandParts = { launcher: { kind, path: words[0], at: 0 }, programs };
  return amendCommand(words, parts, changes, applyChanges(changes, {})).join(" ");
}

test.each([
  ["openmpi", "mpirun -x LD_PRELOAD=u app", "mpirun -x LD_PRELOAD=/p.so:u app"],
  ["openmpi", "mpirun app : env LD_PRELOAD=u app", "mpirun app : env LD_PRELOAD=/p.so:u app"],
  ["openmpi", "mpirun --mca mca_base_env_list A=1 app", "mpirun --mca mca_base_env_list A=1;LD_PRELOAD;OUT app"],
  [
    "openmpi",
    "mpirun --mca mca_base_env_list LD_PRELOAD=u;A app",
    "mpirun --mca mca_base_env_list LD_PRELOAD=/p.so:u;A;OUT app",
  ],
  ["hydra", "mpirun -genv LD_PRELOAD u app", "mpirun -genv LD_PRELOAD /p.so:u app"],
  ["hydra", "mpirun -genvnone app", "mpirun -genv LD_PRELOAD /p.so -genv OUT /run -genvnone app"],
  ["srun", "srun --export=NONE app", "srun --export=LD_PRELOAD,OUT,NONE app"],
  ["srun", "srun --export A,LD_PRELOAD=u app", "srun --export OUT,A,LD_PRELOAD=/p.so:u app"],
  ["mpirun_rsh", "mpirun_rsh -np 2 a b app -export", "mpirun_rsh -export -np 2 a b app -export"],
  ["mpirun_rsh", "mpirun_rsh -export-all a LD_PRELOAD=u app", "mpirun_rsh -export-all a LD_PRELOAD=/p.so:u app"],
] as const)("%s: %s", (kind, line, expected) => expect(amended(kind, line)).toBe(expected));

test.each([
  ["hydra", "mpirun -n 2 app -genvnone LD_PRELOAD=u"],
  ["srun", "srun --export=ALL app --export=NONE"],
  ["openmpi", "mpirun tool --export=csv"],
] as const)("%s: %s is left alone", (kind, line) => expect(amended(kind, line)).toBe(line));
