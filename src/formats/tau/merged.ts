/** TAU's merged `tauprofile.xml`: definitions of timers and events, then an element for each thread. */
import type { Profile } from "../../model/profile.ts";
import { detached } from "../reading/draft.ts";
import {
  cutShort,
  damaged,
  decimal,
  excerpt,
  type Input,
  inputLimits,
  readPieces,
  squeezed,
  type Text,
  tooLarge,
} from "../reading/input.ts";
import { attributeOf, decodeXml, type Tag, tagsOf } from "../reading/xml.ts";
import { TauJob } from "./job.ts";
import { bestMetric } from "./names.ts";
import { type Event, type EventLine, type Timer, type TimerLine, threadNumber } from "./thread.ts";

const opening = "<profile_xml>";

interface OpenThread {
  readonly rank: number;
  readonly thread: number;
  readonly metadata: Map<string, string>;
  timers: TimerLine[];
  events: EventLine[];
}

class MergedReader {
  readonly job: TauJob;
  private readonly input: Input;
  private readonly metrics = new Map<string, string>();
  private readonly timers = new Map<number, Timer>();
  private readonly events = new Map<number, Event>();
  /** The last element that a `name` may belong to, and the last attribute's name. */
  private owner: Tag | undefined;
  private attribute = "";
  private thread: OpenThread | undefined;

  constructor(input: Input) {
    this.input = input;
    this.job = new TauJob(input);
  }

  take(tag: Tag): void {
    const { thread } = this;
    if (["metric", "event", "userevent", "attribute"].includes(tag.name)) this.owner = tag;
    else if (tag.name === "name") this.define(decodeXml(tag.text));
    else if (tag.name === "thread") this.openThread(tag);
    else if (!thread) return;
    else if (tag.name === "value") thread.metadata.set(this.attribute, decodeXml(tag.text));
    else if (tag.name === "/thread") this.job.describe((name) => thread.metadata.get(name));
    else if (tag.name === "interval_data") thread.timers = this.timerLines(tag);
    else if (tag.name === "atomic_data") thread.events = this.eventLines(tag);
    else if (tag.name === "/profile") {
      this.job.add({ ...thread, metadata: (name) => thread.metadata.get(name) });
      this.thread = undefined;
    }
  }

  private define(name: string): void {
    const { owner, job } = this;
    const id = (owner && attributeOf(owner, "id")) ?? "";
    if (owner?.name === "attribute") this.attribute = squeezed(name);
    else if (owner?.name === "metric") this.metrics.set(id, name);
    else if (owner?.name === "event") this.timers.set(decimal(id), job.vocabulary.timer(detached(name)));
    else if (owner?.name === "userevent") this.events.set(decimal(id), job.vocabulary.event(name));
    this.owner = undefined;
    if (this.timers.size + this.events.size + this.metrics.size > inputLimits.names) {
      throw tooLarge(this.input, "the number of different names", inputLimits.names, "names");
    }
  }

  private openThread(tag: Tag): void {
    const [rank, context, thread] = ["node", "context", "thread"].map((name) => decimal(attributeOf(tag, name)));
    if (!(Number.isInteger(rank) && rank >= 0))
      throw damaged(this.input, `a thread has no rank: ${excerpt(tag.attributes)}`);
    this.thread = { rank, thread: threadNumber(context, thread), metadata: new Map(), timers: [], events: [] };
  }

  private timerLines(tag: Tag): TimerLine[] {
    const ids = (attributeOf(tag, "metrics") ?? "0").trim().split(/\s+/);
    const metrics = ids.map((id) => this.metrics.get(id) ?? "TIME");
    const metric = bestMetric(metrics) ?? metrics[0];
    this.job.useMetric(metric);
    const at = 3 + 2 * metrics.indexOf(metric);
    return this.rowsOf(tag, 3 + 2 * metrics.length, this.timers, (timer, row) => ({
      timer,
      calls: row[1],
      childCalls: row[2],
      exclusive: row[at],
      inclusive: row[at + 1],
    }));
  }

  private eventLines(tag: Tag): EventLine[] {
    return this.rowsOf(tag, 6, this.events, (event, [, samples, max, min, mean]) => ({
      event,
      samples,
      max,
      min,
      mean,
    }));
  }

  /** Rows of `width` numbers, of which the first is an id among `defined`. */
  private rowsOf<Meaning, Line>(
    tag: Tag,
    width: number,
    defined: ReadonlyMap<number, Meaning>,
    make: (meaning: Meaning, row: readonly number[]) => Line,
  ): Line[] {
    const lines = tag.text.split("\n").map((line) => line.trim());
    return lines.filter(Boolean).map((line) => {
      const row = line.split(/\s+/).map(decimal);
      const meaning = defined.get(row[0]);
      if (meaning === undefined || row.length !== width || row.some(Number.isNaN)) {
        throw damaged(this.input, `rank ${this.thread?.rank} has the line ${excerpt(line)} in its ${tag.name}`);
      }
      return make(meaning, row);
    });
  }
}

export async function readMergedTau(input: Input, text: Text): Promise<Profile> {
  const reader = new MergedReader(input);
  const last = await readPieces(input, text, { separator: "</profile_xml>" }, (xml) => {
    for (const tag of tagsOf(xml)) reader.take(tag);
  });
  const rest = (last ?? "").replaceAll("\0", "").trim();
  if (rest.includes(opening) || (rest !== "" && opening.startsWith(rest))) {
    throw cutShort(input, `its last ${opening} element is not closed`);
  }
  return reader.job.finish("the file has no profile");
}
