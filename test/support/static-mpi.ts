/** What follows a program's objects when it is linked with MPICH's static library. */
import { execFileSync } from "node:child_process";
import { mpich, rankscope } from "./mpi.ts";

/** The words of a line of options. A path among them may hold spaces. */
export const optionsIn = (line: string): string[] => line.trim().split(/ +(?=-)/);

export function staticLibraries(): string[] {
  const needed = optionsIn(execFileSync("pkg-config", ["--static", "--libs", "mpich"], { encoding: "utf8" }));
  return needed.map((word) => (word === "-lmpich" ? "-l:libmpich.a" : word));
}

export async function staticProbe(): Promise<string[]> {
  return optionsIn((await rankscope(["flags", "--static", "--mpicc", mpich.mpicc])).stdout);
}
