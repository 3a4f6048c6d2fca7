/** Tells the user what was wrong with the program's use of regions and counters. */

import type { Note } from "../../model/profile.ts";
import { nameRanks } from "../../model/ranges.ts";
import { counted } from "../../model/units.ts";
import type { HostProcess } from "../host/host-file.ts";
import { misuse, misuseKind, regionLimits } from "../layout/regions.ts";

type Kind = keyof typeof misuseKind;

const { nameBytes, depth, regions, values, userCounters: counters } = regionLimits;

/** What happened to the name, and what became of it. */
const wording: Record<Kind, (name: string) => readonly [fault: string, outcome: string]> = {
  beforeInit: (name) => [
    `${name} was used before MPI_Init`,
    "Recording starts when MPI_Init returns, and a region that is open then counts from there.",
  ],
  afterFinalize: (name) => [`${name} was used after MPI_Finalize`, "Recording ends when MPI_Finalize is called."],
  unnamed: () => ["A null or empty name was given", 'It is shown as "(unnamed)".'],
  longName: (name) => [`The name that starts ${name} is too long`, `Only the first ${nameBytes} bytes count.`],
  unopened: (name) => [`Region ${name} was ended while it was not open on that thread`, "That end was ignored."],
  crossed: (name) => [`Region ${name} was still open when a region around it ended`, "It was closed there."],
  unclosed: (name) => [
    `Region ${name} was still open at MPI_Finalize or at the end of its thread`,
    "Its time is counted up to that point.",
  ],
  tooDeep: (name) => [
    `Region ${name} was nested more than ${depth} deep`,
    "Its time is counted in the enclosing region.",
  ],
  tooManyRegions: (name) => [
    `Region ${name} was past the limit of ${regions} regions for a rank`,
    "Its time is counted in the enclosing region. Keep step numbers and the like out of names.",
  ],
  tooManyValues: (name) => [`Value ${name} was past the limit of ${values} for a region`, "It was left out."],
  tooManyCounters: (name) => [`Counter ${name} was past the limit of ${counters} for a rank`, "It was left out."],
  strayValue: (name) => [`Value ${name} was given while no region was open`, "It was left out."],
  mixedValue: (name) => [
    `Value ${name} was used both as a sum and as a maximum`,
    "The first use was kept, and amounts of the other kind were left out.",
  ],
  overflow: (name) => [`${name} overflowed 64 bits`, "Its values have wrapped round, and are wrong."],
};

/** One mistake can be seen twice: the probe closes a region that was left open, and the program ends it later. */
const echoes: Partial<Record<Kind, Kind>> = { unopened: "crossed", afterFinalize: "unclosed" };

const kinds = Object.keys(misuseKind) as Kind[];

interface Occurrences {
  readonly example: string;
  readonly ranks: number[];
  count: number;
}

export class Misuses {
  private readonly seen = new Map<Kind, Occurrences>();

  addProcess(process: HostProcess, rank: number): void {
    const { file } = process;
    for (const ref of process.refs(misuse)) {
      const { kind, count, length } = file.read(misuse, ref);
      if (kind >= kinds.length || count === 0) continue;
      const example = file.span(ref, misuse.at.example, Math.min(length, misuse.fields.example[1])).toString();
      this.add(kinds[kind], rank, example, count);
    }
  }

  add(kind: Kind, rank: number, example: string, count = 1): void {
    const found = this.seen.get(kind) ?? { example, ranks: [], count: 0 };
    if (found.ranks.at(-1) !== rank) found.ranks.push(rank);
    found.count += count;
    this.seen.set(kind, found);
  }

  notes(): Note[] {
    return kinds.flatMap((kind) => {
      const found = this.seen.get(kind);
      if (!found || this.isEcho(kind, found)) return [];
      const ranks = found.ranks.toSorted((a, b) => a - b);
      const [fault, outcome] = wording[kind](`"${found.example}"`);
      const extent = `${counted(found.count, "such case")} on ${nameRanks(ranks)}`;
      return [
        {
          kind: `region-${kind.replace(/[A-Z]/g, "-$&").toLowerCase()}`,
          message: `${fault} (${extent}). ${outcome}`,
          ranks,
        },
      ];
    });
  }

  private isEcho(kind: Kind, { example, count }: Occurrences): boolean {
    const cause = echoes[kind] && this.seen.get(echoes[kind]);
    return cause?.example === example && count <= cause.count;
  }
}

export function garbledNotes(names: readonly string[]): Note[] {
  if (names.length === 0) return [];
  const extent = counted(names.length, "such name");
  const message = `The name "${names[0]}" is not UTF-8 (${extent}). Invalid bytes are shown as \ufffd.`;
  return [{ kind: "region-not-utf8", message }];
}
