/** What a reader of a recorded run must know beside its numbers. */

import { distinct, largestOf } from "../../model/lists.ts";
import type { Note, Profile } from "../../model/profile.ts";
import { nameRanks } from "../../model/ranges.ts";
import { counted, formatSeconds } from "../../model/units.ts";
import { capitalised, firstFew } from "../../model/words.ts";
import { processFlag, processState } from "../layout/host.ts";
import type { RunFacts } from "./run-facts.ts";

const overflowCure = "Totals are exact; to keep the detail too, run again with a larger --limit.";

/** For each flag, its note's kind and what follows "On rank 3 ". */
const flagNotes: readonly (readonly [flag: number, kind: string, message: string])[] = [
  [
    processFlag.pathOverflow,
    "folded-paths",
    `the limit on call paths was reached. Further calls are listed only by their MPI function. ${overflowCure}`,
  ],
  [
    processFlag.counterOverflow,
    "folded-cells",
    `the limit on call statistics was reached. Further calls have no call path or communicator. ${overflowCure}`,
  ],
  [
    processFlag.peerOverflow,
    "folded-peers",
    `the limit on peers was reached. Further messages are listed without their peer. ${overflowCure}`,
  ],
  [
    processFlag.communicatorOverflow,
    "folded-communicators",
    `the limit on communicators was reached. Further ones are listed as "other". ${overflowCure}`,
  ],
  [
    processFlag.typeOverflow,
    "folded-types",
    "too many datatypes existed at once to track them all, so more may have leaked than are shown.",
  ],
  [
    processFlag.freedReceive,
    "freed-receive",
    "a receive request was freed before it had completed. Its message was never seen to arrive, so it counts as sent but not as received.",
  ],
  [
    processFlag.postedExchange,
    "posted-exchange",
    "this MPI does not say how much an MPI_Isendrecv received, so the size of its receive buffer was counted.",
  ],
  [
    processFlag.unknownSource,
    "missing-source",
    "MPI did not say where a message for MPI_ANY_SOURCE came from, so it is listed without its peer and size.",
  ],
  [
    processFlag.notAllPresent,
    "not-all-present",
    "the probe could not confirm that every rank was being profiled, so it added no barriers to measure waiting and did not compare the hosts' clocks.",
  ],
];

export function about(kind: string, ranks: readonly number[], message: (who: string) => string): Note[] {
  if (ranks.length === 0) return [];
  return [{ kind, message: capitalised(message(nameRanks(distinct(ranks)))), ranks: ranks.toSorted((a, b) => a - b) }];
}

function ranksWhere(facts: RunFacts, test: (rank: number) => boolean): number[] {
  const found: number[] = [];
  for (let rank = 0; rank < facts.states.length; rank++) if (test(rank)) found.push(rank);
  return found;
}

function whyMissing(facts: RunFacts): string {
  if ((facts.damagedFiles.length > 0 && !facts.alive) || facts.job.files.isDamaged())
    return "The file of one host's measurements is damaged.";
  if (facts.starting > 0) {
    const verb = facts.alive ? "not yet returned" : "never returned";
    return `${counted(facts.starting, "process", "processes")} entered MPI_Init and had ${verb}.`;
  }
  return "Likely causes: the probe was not passed to them, their hosts cannot see the probe or write to the run folder, their program uses a different or statically linked MPI, or their host's file was lost.";
}

function lossNotes(facts: RunFacts): Note[] {
  // The files of a running job change while they are read, which looks like damage.
  const [files, damagedRanks] = facts.alive ? [[], []] : [facts.damagedFiles, facts.damagedRanks];
  const launcher = facts.settings?.wrongLauncher;
  return [
    ...(launcher
      ? [{ kind: "wrong-launcher", message: `${launcher.message} This shows one of them. ${launcher.cure}` }]
      : []),
    ...about(
      "missing-ranks",
      ranksWhere(facts, (rank) => facts.states[rank] < 0),
      (who) => `Nothing was recorded of ${who}, and totals cover only the others. ${whyMissing(facts)}`,
    ),
    ...about("damaged", damagedRanks, (who) => `Records of ${who} are damaged or cut off, so some calls are missing.`),
    ...(files.length > 0
      ? [{ kind: "damaged", message: `Damaged or cut off: ${firstFew(files)}. What is intact was read.` }]
      : []),
    ...(facts.job.files.isDamaged()
      ? [{ kind: "damaged", message: "The packed file is cut off or damaged. What is intact was read." }]
      : []),
    ...about(
      "doubled-ranks",
      launcher ? [] : facts.doubledRanks,
      (who) =>
        `More than one process recorded itself as ${who}, and only one is shown. Two jobs may have shared this folder.`,
    ),
  ];
}

function endNotes(facts: RunFacts): Note[] {
  const inState = (state: number): number[] => ranksWhere(facts, (rank) => facts.states[rank] === state);
  const codes = [...facts.abortCodes].sort((a, b) => a - b).slice(0, 4);
  const age = facts.dataAgeSeconds;
  const { files, launch } = facts.job;
  const ending = files.packed && !launch?.endedAt ? "got killed, or the run was packed," : "crashed or got killed";
  const lag = facts.alive ? `are up to ${formatSeconds(age)} old` : `may lack the job's last ${formatSeconds(age)}`;
  return [
    ...about(
      "aborted",
      inState(processState.aborted),
      (who) => `${who} called MPI_Abort with code ${codes.join(", ")}.`,
    ),
    ...about("exited", inState(processState.exited), (who) => `${who} exited without calling MPI_Finalize.`),
    ...(facts.alive
      ? []
      : [
          ...about(
            "killed",
            inState(processState.running),
            (who) => `${who} ${ending} before MPI_Finalize. The measurements run up to that moment.`,
          ),
          ...about(
            "killed",
            inState(processState.finalizing),
            (who) => `${who} entered MPI_Finalize and did not return.`,
          ),
        ]),
    ...(age === null
      ? []
      : [
          {
            kind: "data-age",
            message: `The measurements are saved from the hosts' memory only at intervals, and ${lag}.`,
          },
        ]),
  ];
}

function settingNotes(facts: RunFacts, { pausedSeconds }: Profile["ranks"]): Note[] {
  const excluded = facts.settings?.excluded ?? [];
  // The probe stops by a pause without end when its file cannot grow, which has a note of its own.
  const paused = ranksWhere(facts, (rank) => pausedSeconds[rank] > 0 && !(facts.flags[rank] & processFlag.outOfSpace));
  const longest = largestOf(paused, (rank) => pausedSeconds[rank]);
  return [
    ...(excluded.length > 0
      ? [
          {
            kind: "excluded",
            message: `Not recorded, because of --exclude: ${firstFew(excluded, 6)}. Their time counts as time outside MPI.`,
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

export function runNotes(facts: RunFacts, ranks: Profile["ranks"]): Note[] {
  const anyFlags = facts.flags.reduce((all, flags) => all | flags, 0);
  return [
    ...lossNotes(facts),
    ...endNotes(facts),
    ...facts.writeFailures.notes(),
    ...flagNotes
      .filter(([flag]) => anyFlags & flag)
      .flatMap(([flag, kind, message]) =>
        about(
          kind,
          ranksWhere(facts, (rank) => (facts.flags[rank] & flag) !== 0),
          (who) => `On ${who} ${message}`,
        ),
      ),
    ...settingNotes(facts, ranks),
    ...[...facts.warnings]
      .slice(0, mostWarnings)
      .flatMap(([text, from]) => about("warning", from, (who) => `${who}: ${text}`)),
  ];
}
