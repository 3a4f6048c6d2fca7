import { runProgram } from "./program.ts";

/** Each is a file in commands/ that exports `define`. */
const commandNames =
  "run report predict view top stuck diff scaling export pack collect history query env flags doctor demo".split(" ");

runProgram(commandNames, (name) => import(`./commands/${name}.ts`));
