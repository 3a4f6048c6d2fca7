/** What a reader of a recorded run must know beside its numbers. */

import { largestOf } from "../../model/lists.ts";
import type { Note } from "../../model/profile.ts";
import { formatRanges } from "../../model/ranges.ts";
import { counted, formatSeconds } from "../../model/units.ts";
import { capitalised, firstFew } from "../../model/words.ts";
import { wrongLauncher } from "../find/listing.ts";
import { processFlag, processState } from "../layout/host.ts";
import type { Ranks } from "./ranks.ts";

/** What could not be read. */
export interface Losses {
  readonly damagedRanks: number[];
  readonly damagedFiles: string[];
  /** Processes that entered Init and did not return. */
  starting: number;
  /** Ranks that more than one process claimed to be. */
  readonly doubledRanks: number[];
}

const folded = "Totals are exact; to keep the detail too, raise `run --limit`.";

/** For each flag, its note's kind and what follows "On rank 3 ". */
const flagNotes: readonly (readonly [flag: number, kind: string, message: string])[] = [
  [
    processFlag.pathOverflow,
    "folded-paths",
    `the limit on call paths was reached. Further ones are counted under their function. ${folded}`,
  ],
  [
    processFlag.counterOverflow,
    "folded-cells",
    `the limit on counters was reached. Further calls have no call path or communicator. ${folded}`,
  ],
  [
    processFlag.peerOverflow,
    "folded-peers",
    `the limit on peers was reached. Further messages are listed without their peer. ${folded}`,
  ],
  [
    processFlag.communicatorOverflow,
    "folded-communicators",
    `the limit on communicators was reached. Further ones are listed as "other". ${folded}`,
  ],
  [
    processFlag.typeOverflow,
    "folded-types",
    "too many datatypes were alive to follow, so more may have leaked than are shown.",
  ],
  [
    processFlag.freedReceive,
    "freed-receive",
    "a receive was freed while active. Its message was never seen to arrive, so it counts as sent but not as received.",
  ],
  [
    processFlag.postedExchange,
    "posted-exchange",
    "this MPI does not say how much an MPI_Isendrecv received, so the size of its receive buffer was counted.",
  ],
  [
    processFlag.notAllPresent,
    "not-all-present",
    "the probe did not hear from every rank at the start, so it added no barriers and compared no clocks.",
  ],
];

function named(ranks: readonly number[]): string {
  return `${new Set(ranks).size === 1 ? "rank" : "ranks"} ${formatRanges(ranks)}`;
}

function about(kind: string, ranks: readonly number[], message: (who: string) => string): Note[] {
  if (ranks.length === 0) return [];
  return [{ kind, message: capitalised(message(named(ranks))), ranks: ranks.toSorted((a, b) => a - b) }];
}

function ranksWhere(ranks: Ranks, test: (rank: number) => boolean): number[] {
  const found: number[] = [];
  for (let rank = 0; rank < ranks.table.length; rank++) if (test(rank)) found.push(rank);
  return found;
}

function whyMissing(ranks: Ranks, losses: Losses): string {
  if (losses.damagedFiles.length > 0 || ranks.job.files.isDamaged()) return "A host file is damaged.";
  if (losses.starting > 0) {
    const verb = ranks.alive ? "not yet returned" : "never returned";
    return `${counted(losses.starting, "process", "processes")} entered MPI_Init and had ${verb}.`;
  }
  return "Likely causes: the probe was not passed to them, their hosts cannot see the probe or write to the run folder, they run a program with a static or another MPI, or their host file was lost.";
}

function lossNotes(ranks: Ranks, losses: Losses): Note[] {
  const { damagedFiles: files } = losses;
  const stranded = ranks.spokesman?.strandedOf;
  const launcher = stranded ? wrongLauncher(stranded) : null;
  return [
    ...(launcher
      ? [{ kind: "wrong-launcher", message: `${launcher.message} This shows one of them. ${launcher.cure}` }]
      : []),
    ...about(
      "missing-ranks",
      ranksWhere(ranks, (rank) => !ranks.has(rank)),
      (who) => `Nothing was recorded of ${who}, and totals cover only the others. ${whyMissing(ranks, losses)}`,
    ),
    ...about(
      "damaged",
      losses.damagedRanks,
      (who) => `Records of ${who} are damaged or cut off, so some calls are missing.`,
    ),
    ...(files.length > 0
      ? [{ kind: "damaged", message: `Damaged or cut off: ${firstFew(files)}. What is intact was read.` }]
      : []),
    ...(ranks.job.files.isDamaged()
      ? [{ kind: "damaged", message: "The packed file is cut off or damaged. What is intact was read." }]
      : []),
    ...about(
      "doubled-ranks",
      launcher ? [] : losses.doubledRanks,
      (who) =>
        `More than one process recorded itself as ${who}, and only one is shown. Two jobs may have shared this folder.`,
    ),
  ];
}

function endNotes(ranks: Ranks): Note[] {
  const inState = (state: number): number[] =>
    ranksWhere(ranks, (rank) => ranks.has(rank) && ranks.states[rank] === state);
  const codes = [...new Set(ranks.abortCodes.values())].sort((a, b) => a - b).slice(0, 4);
  const age = ranks.dataAge();
  const { files, launch } = ranks.job;
  const fate = files.packed && !launch?.endedAt ? "got killed, or the run was packed," : "crashed or got killed";
  const lag = ranks.alive ? `are up to ${formatSeconds(age)} old` : `may lack the job's last ${formatSeconds(age)}`;
  return [
    ...about(
      "aborted",
      inState(processState.aborted),
      (who) => `${who} called MPI_Abort with code ${codes.join(", ")}.`,
    ),
    ...about("exited", inState(processState.exited), (who) => `${who} exited without calling MPI_Finalize.`),
    ...(ranks.alive
      ? []
      : [
          ...about(
            "killed",
            inState(processState.running),
            (who) => `${who} ${fate} before MPI_Finalize. The figures run up to that moment.`,
          ),
          ...about(
            "killed",
            inState(processState.finalizing),
            (who) => `${who} entered MPI_Finalize and did not return.`,
          ),
        ]),
    ...(age === null
      ? []
      : [{ kind: "data-age", message: `Counters are copied out of the hosts' memory at intervals, and ${lag}.` }]),
  ];
}

function settingNotes(ranks: Ranks): Note[] {
  const excluded = ranks.spokesman?.excluded ?? [];
  const { pausedSeconds } = ranks.table.columns;
  // The probe stops by a pause without end when its file cannot grow, which has a note of its own.
  const paused = ranksWhere(ranks, (rank) => pausedSeconds[rank] > 0 && !(ranks.flags[rank] & processFlag.outOfSpace));
  const longest = largestOf(paused, (rank) => pausedSeconds[rank]);
  return [
    ...(excluded.length > 0
      ? [
          {
            kind: "excluded",
            message: `Not recorded, as asked: ${firstFew(excluded, 6)}. Their time counts as time outside MPI.`,
          },
        ]
      : []),
    ...about(
      "paused",
      paused,
      (who) =>
        `Recording was paused on ${who} for up to ${formatSeconds(longest)}. Calls made meanwhile are not counted.`,
    ),
  ];
}

const mostWarnings = 20;

export function runNotes(ranks: Ranks, losses: Losses): Note[] {
  const anyFlags = ranks.flags.reduce((all, flags) => all | flags, 0);
  return [
    ...lossNotes(ranks, losses),
    ...endNotes(ranks),
    ...ranks.writeFailures.notes(),
    ...flagNotes
      .filter(([flag]) => anyFlags & flag)
      .flatMap(([flag, kind, message]) =>
        about(
          kind,
          ranksWhere(ranks, (rank) => (ranks.flags[rank] & flag) !== 0),
          (who) => `On ${who} ${message}`,
        ),
      ),
    ...settingNotes(ranks),
    ...[...ranks.warnings]
      .slice(0, mostWarnings)
      .flatMap(([text, from]) => about("warning", from, (who) => `${who}: ${text}`)),
  ];
}
