import { RankscopeError } from "../../model/error.ts";
import { statOf } from "../storage/files.ts";

/** The error for a path that holds no ranks to look at, such as another tool's profile. */
export function notRecorded(path: string): RankscopeError {
  return new RankscopeError(
    statOf(path) ? `${path} holds no run that rankscope recorded.` : `${path} does not exist.`,
    "Name the folder that `rankscope run` made. Other profiles do not record what each rank is doing.",
  );
}
