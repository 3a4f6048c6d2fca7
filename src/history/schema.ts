/**
 * The columns of a store. Names are a promise to users' SQL: add to them, never rename.
 *
 * A job is one row on disk, so that it is added whole or not at all. Its lists are shown to SQL as tables of their own.
 */
import {
  boolean,
  choice,
  count,
  type Field,
  integer,
  list,
  maybe,
  number,
  type RowOf,
  record,
  text,
} from "../formats/tables/fields.ts";

const share = maybe(number());
const seconds = maybe(number());
const name = maybe(text());
const line = maybe(integer());
const mpiCost = {
  count: maybe(count()),
  seconds,
  waitSeconds: seconds,
  sentBytes: maybe(count()),
  receivedBytes: maybe(count()),
};

/** docs/history.md says what each column means. */
export const listFields = {
  findings: { kind: text(), title: text(), seconds, message: name },
  calls: { function: text(), ...mpiCost },
  sites: { function: text(), symbol: name, file: name, line, ...mpiCost },
  compute: { symbol: text(), module: name, file: name, line, selfSeconds: seconds, totalSeconds: seconds },
};

export const jobFields = {
  job: text(),
  run: text(),
  user: name,
  program: text(),
  buildId: name,
  command: name,
  input: text(),
  tool: text(),
  mpi: name,
  ranks: integer(),
  hosts: maybe(integer()),
  cores: integer(),
  startedAt: maybe(number()),
  status: choice(["complete", "incomplete"]),
  exitStatus: maybe(integer()),
  waitMethod: name,
  sampled: boolean(),
  wallSeconds: seconds,
  computeSeconds: seconds,
  blockedSeconds: seconds,
  queuedSeconds: seconds,
  mpiSeconds: seconds,
  waitSeconds: seconds,
  fileSeconds: seconds,
  coreSeconds: seconds,
  stakeSeconds: seconds,
  parallelEfficiency: share,
  loadBalance: share,
  communicationEfficiency: share,
  threadEfficiency: share,
  stamp: text(),
};

export const storedFields = {
  ...jobFields,
  findings: list(record(listFields.findings)),
  calls: list(record(listFields.calls)),
  sites: maybe(list(record(listFields.sites))),
  compute: maybe(list(record(listFields.compute))),
};

export type StoredJob = RowOf<typeof storedFields>;

/** The columns of `jobs` that each row of the other tables repeats, which spares most questions a join. */
export const sharedColumns = ["job", "program", "user", "date", "ranks", "cores"] as const;

/** With these, a job's row stays under 50 kB. */
export const mostRows = { findings: 8, calls: 24, sites: 12, compute: 16 } as const;
const mostBytes: Readonly<Record<string, number>> = { run: 4096, command: 2000, message: 600 };
const mostNameBytes = 200;

/** A value as its column can hold it: text is cut, and a number that only a damaged run can give becomes unknown. */
function fitted(name: string, { shape }: Field, value: unknown): unknown {
  if (value === null || value === undefined) return null;
  switch (shape.kind) {
    case "list":
      return (value as unknown[]).map((item) => fitted(name, shape.item, item));
    case "record":
      return Object.fromEntries(
        Object.entries(shape.fields).map(([key, field]) => [key, fitted(key, field, Object(value)[key])]),
      );
    case "text":
      return Buffer.from(String(value)).toString("utf8", 0, mostBytes[name] ?? mostNameBytes);
    case "integer":
      return ((value as number) | 0) === value ? value : null;
    case "boolean":
      return value;
    default:
      return Math.abs(value as number) < 2 ** 62 ? value : null;
  }
}

/** The row with the columns of a store in their order, and no others. */
export function fittedJob(job: StoredJob): StoredJob {
  return fitted("", record(storedFields), job) as StoredJob;
}
