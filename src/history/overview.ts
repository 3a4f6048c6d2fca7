/** What the jobs of a store show together. The engine does all the summing. */
import { verdictOf } from "../analysis/history/messages.ts";
import type {
  DayUse,
  FunctionUse,
  History,
  HistoryFilter,
  ProgramUse,
  SizeUse,
  Use,
} from "../analysis/history/results.ts";
import { RankscopeError } from "../model/error.ts";
import type { Watch } from "../model/progress.ts";
import { type Engine, withEngine } from "./engine.ts";
import { regressionsOf } from "./regressions.ts";
import { quoted } from "./sql.ts";
import { openStore } from "./store.ts";

/** Past this, the engine spills to a temporary folder. */
const memoryLimit = "512MB";
const commonestFindings = 3;

function checkedDate(text: string): string {
  const isDate = /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text);
  if (!isDate) throw new RankscopeError(`"${text}" is not a date.`, "Write it as year-month-day, such as 2027-01-31.");
  return `DATE '${text}'`;
}

function conditionOf({ program, user, since, until }: HistoryFilter): string {
  const conditions = [
    program !== undefined && `program = ${quoted(program)}`,
    user !== undefined && `user = ${quoted(user)}`,
    since !== undefined && `date >= ${checkedDate(since)}`,
    until !== undefined && `date <= ${checkedDate(until)}`,
  ];
  return conditions.filter(Boolean).join(" AND ") || "true";
}

/** The columns of a `Use`. */
const use = `count(*) AS jobs, sum(coreSeconds) AS coreSeconds, sum(stakeSeconds) AS stakeSeconds,
  sum(cores * least(mpiSeconds, wallSeconds)) FILTER (coreSeconds > 0 AND mpiSeconds >= 0)
    / sum(coreSeconds) FILTER (coreSeconds > 0 AND mpiSeconds >= 0) AS mpiShare`;

function programsSql(chosen: string): string {
  return `
    WITH counted AS (
      SELECT program, {kind: kind, title: min(title), jobs: count(*)} AS finding FROM (
        SELECT program, unnest(list_distinct(list_transform(findings, lambda f: {kind: f.kind, title: f.title})), max_depth := 2)
        FROM stored WHERE ${chosen}
      ) GROUP BY program, kind
    ), commonest AS (
      SELECT program, list(finding ORDER BY finding.jobs DESC, finding.kind)[:${commonestFindings}] AS findings
      FROM counted GROUP BY program
    ), programs AS (
      SELECT program, ${use}, nullif(count(DISTINCT user), 0) AS users, count(*) FILTER (status <> 'complete') AS incompleteJobs
      FROM jobs WHERE ${chosen} GROUP BY program
    )
    SELECT programs.*, coalesce(findings, []) AS findings FROM programs LEFT JOIN commonest USING (program)
    ORDER BY coreSeconds DESC, program`;
}

function functionsSql(chosen: string): string {
  return `
    SELECT function, count(*) AS jobs, sum(count::DOUBLE) AS count, sum(cores * seconds) AS coreSeconds,
      sum(cores * waitSeconds) / nullif(sum(cores * seconds) FILTER (waitSeconds >= 0), 0) AS waitShare,
      sum(sentBytes::DOUBLE) AS sentBytes
    FROM calls WHERE ${chosen} GROUP BY function ORDER BY coreSeconds DESC, function`;
}

/** Bins of sizes end at powers of 4: 1, 2 to 4, 5 to 16, and so on. */
function sizesSql(chosen: string): string {
  return `
    SELECT min(ranks) AS minRanks, max(ranks) AS maxRanks, ${use}
    FROM jobs WHERE ${chosen} GROUP BY ceil(log2(ranks) / 2) ORDER BY minRanks`;
}

export async function historyOf(
  path: string,
  { program, user, since, until }: HistoryFilter,
  watch: Watch,
): Promise<History> {
  const store = openStore(path);
  const filter = Object.fromEntries(
    Object.entries({ program, user, since, until }).filter(([, value]) => value !== undefined),
  );
  const chosen = conditionOf(filter);
  if (user !== undefined && store.omit.includes("users"))
    throw new RankscopeError(`${path} holds no user names, so its jobs cannot be selected by user.`);
  const gather = async (engine: Engine): Promise<History> => {
    const [total] = await engine.rows<Use>(`SELECT ${use} FROM jobs WHERE ${chosen}`);
    const history = {
      store: store.path,
      filter,
      ...total,
      programs: await engine.rows<ProgramUse>(programsSql(chosen)),
      functions: await engine.rows<FunctionUse>(functionsSql(chosen)),
      regressions: await regressionsOf(engine, chosen, watch),
      sizes: await engine.rows<SizeUse>(sizesSql(chosen)),
      days: await engine.rows<DayUse>(
        `SELECT date, ${use} FROM jobs WHERE ${chosen} AND date IS NOT NULL GROUP BY date ORDER BY date`,
      ),
    };
    return { verdict: verdictOf(history), ...history };
  };
  return withEngine(path, watch, (engine) => engine.reading(store, () => gather(engine)), {
    memory_limit: memoryLimit,
  });
}
