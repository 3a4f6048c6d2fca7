/** `report` alone. Loading the code of the other commands would add a tenth to its time on a small run. */
import * as report from "./commands/report.ts";
import { runProgram } from "./program.ts";

runProgram(["report"], async () => report);
