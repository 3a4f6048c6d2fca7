import type { DayUse } from "../../../analysis/history/results.ts";

export interface Period {
  /** Its first day. */
  readonly date: string;
  coreSeconds: number;
  stakeSeconds: number;
}

const dayMilliseconds = 86_400_000;
const mostPeriods = 120;
const lengths = [
  { name: "day", days: 1 },
  { name: "week", days: 7 },
  { name: "four weeks", days: 28 },
  { name: "year", days: 365 },
];

/** Sums days into periods that are few enough to plot. They end on the last day, so that the latest one is whole. */
export function periodsOf(days: readonly DayUse[]): { name: string; periods: Period[] } {
  const numbers = days.map(({ date }) => Date.parse(date) / dayMilliseconds);
  const last = numbers.at(-1) ?? 0;
  const span = days.length === 0 ? 0 : last - numbers[0] + 1;
  const length = lengths.find((one) => span / one.days <= mostPeriods) ?? lengths[lengths.length - 1];
  const count = Math.ceil(span / length.days);
  const first = last + 1 - count * length.days;
  const periods = Array.from({ length: count }, (_, at) => ({
    date: new Date((first + at * length.days) * dayMilliseconds).toISOString().slice(0, 10),
    coreSeconds: 0,
    stakeSeconds: 0,
  }));
  for (const [at, { coreSeconds, stakeSeconds }] of days.entries()) {
    const period = periods[Math.floor((numbers[at] - first) / length.days)];
    period.coreSeconds += coreSeconds ?? 0;
    period.stakeSeconds += stakeSeconds ?? 0;
  }
  return { name: length.name, periods };
}
