/** Names the code in which late ranks spend more time than the others. */
import { groupBy, marked, sumOf } from "../../model/lists.ts";
import type { Profile } from "../../model/profile.ts";
import { nameRanks } from "../../model/ranges.ts";
import { formatSeconds } from "../../model/units.ts";
import { agreeing, capitalised } from "../../model/words.ts";
import { spentIn } from "../names.ts";
import type { Finding, FindingKind } from "../results.ts";
import type { BlamedCode } from "./results.ts";
import {
  type ActiveStack,
  describeCode,
  leastErrors,
  type Sampled,
  sampledOf,
  secondsOnRanks,
  tellingFunctionKey,
} from "./stacks.ts";

const aboutLateness: readonly FindingKind[] = [
  "load-imbalance",
  "late-sender",
  "late-receiver",
  "slow-host",
  "root-bottleneck",
];

/** Code that explains less of a finding's time is not listed. */
const leastShare = 0.05;
/** The seconds are those of the whole function, so a library that it calls may stand for it only if it has nearly all. */
const leastCalleeShare = 0.9;
const mostListed = 10;

/** How much more time each culprit spends than the mean other rank, and the functions in which that is beyond chance. */
interface Excess {
  readonly seconds: number;
  readonly code: readonly BlamedCode[];
}

/**
 * The functions in which the culprits spend more than the other ranks, largest excess first. Only `stacks` are compared.
 *
 * The number of samples in a function has a variance of at most that number. So a culprit with 100 samples of 10 ms in a
 * function, against another rank's 44, is 0.56 s longer there, with a standard error of √144 × 10 ms = 0.12 s.
 */
export function excessOf(sampled: Sampled, culprits: readonly number[], stacks = sampled.active): Excess {
  const late = sumOf(culprits, (rank) => sampled.sampledRanks[rank]);
  const others = sampled.ranks - late;
  if (late === 0 || others === 0) return { seconds: 0, code: [] };
  const ofCulprits = secondsOnRanks(sampled, marked(sampled.sampledRanks.length, culprits));
  const ofOthers = ({ id, seconds }: Pick<ActiveStack, "id" | "seconds">): number => seconds - ofCulprits[id];
  const excess = (stack: Pick<ActiveStack, "id" | "seconds">): number =>
    ofCulprits[stack.id] / late - ofOthers(stack) / others;
  // A stack that another tool timed exactly has no samples, and so no sampling error.
  const variance = (stack: ActiveStack): number =>
    (stack.seconds / stack.samples || 0) * (ofCulprits[stack.id] / late ** 2 + ofOthers(stack) / others ** 2);
  const code = [...groupBy(stacks, tellingFunctionKey).values()]
    .map((group) => ({ group, seconds: sumOf(group, excess) }))
    .filter(({ group, seconds }) => seconds > leastErrors * Math.sqrt(sumOf(group, variance)))
    .sort((a, b) => b.seconds - a.seconds)
    .slice(0, mostListed)
    .map(({ group, seconds }) => ({
      ...describeCode(group, excess, leastCalleeShare),
      activity: group[0].activity,
      seconds,
    }));
  return { seconds: sumOf(stacks, excess), code };
}

/** The second function is named too, if it adds at least a quarter to the first. */
function sentenceOn(culprits: readonly number[], code: readonly BlamedCode[], isHybrid: boolean): string {
  const named = code.slice(0, 2).filter(({ seconds }) => seconds >= code[0].seconds / 4);
  const amounts = named.map((one) => `${formatSeconds(one.seconds)} more ${spentIn(one)}`);
  return `${capitalised(nameRanks(culprits))} ${agreeing(culprits, "spends", "each spend")} about ${amounts.join(", and ")}${isHybrid ? ", summed over threads" : ""}.`;
}

/** Gives a finding about lateness its `code`, and names the largest in its message. Other findings stay as they are. */
export function withCode(profile: Profile, finding: Finding): Finding {
  const sampled = sampledOf(profile);
  if (!sampled || !aboutLateness.includes(finding.kind)) return finding;
  const code = excessOf(sampled, finding.culprits).code.filter(
    ({ seconds }) => seconds >= leastShare * finding.seconds,
  );
  if (code.length === 0) return finding;
  const message = `${finding.message} ${sentenceOn(finding.culprits, code, sampled.teams.isHybrid)}`;
  const start = finding.kind === "load-imbalance" ? ` Start with the time ${spentIn(code[0])}.` : "";
  return { ...finding, code, message, advice: finding.advice + start };
}

/**
 * Under --focus each rank's computing is itself an estimate, so chance alone makes some ranks look late. Such a finding
 * stands only if it is larger than the error of that estimate, with one more standard error for taking the worst rank.
 */
export function isBeyondChance(profile: Profile, { kind, seconds, sites }: Finding): boolean {
  const sampled = sampledOf(profile);
  if (!sampled || profile.run.focus === null || !aboutLateness.includes(kind) || sites.length > 0) return true;
  const variance = sumOf(sampled.active, (stack) => (stack.mainThread && stack.seconds ** 2 / stack.samples) || 0);
  return seconds > (leastErrors + 1) * Math.sqrt(variance / sampled.ranks);
}
