/** Words for a write that failed, in this process or in a rank. */

export interface WriteError {
  readonly cause: string;
  readonly cure: string;
}

/**
 * `errno` is the error's number on Linux, which is what a rank records; Node.js has no name for a used-up quota.
 * `place` names what the user may choose instead, and `otherwise` is the cause of an error that has no words here.
 */
export function describeWriteError(errno: number, place: string, otherwise = `system error ${errno}`): WriteError {
  const elsewhere = `Choose another ${place}.`;
  const known: Record<number, readonly [cause: string, cure: string]> = {
    9: ["the program closed the probe's descriptor", "Try --stage never."],
    12: ["memory ran out", "Give the job more memory."],
    13: ["you have no permission", `Choose another ${place}, or change the folder's permissions.`],
    24: ["too many files are open", "Raise the limit with `ulimit -n`."],
    27: ["it would pass the limit on a file's size", "Raise the limit with `ulimit -f`, or write less."],
    28: ["the disk is full", `Free some space, or choose a ${place} on another file system.`],
    30: ["the file system is read-only", elsewhere],
    36: ["the name is too long", "Choose a shorter one."],
    122: ["your disk quota is used up", `Remove some of your files, or choose a ${place} on another file system.`],
  };
  const [cause, cure] = known[errno] ?? [otherwise, elsewhere];
  return { cause, cure };
}

export const runFolderPlace = "run folder (-o)";
