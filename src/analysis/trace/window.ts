import { secondsIn } from "../../model/durations.ts";
import { RankscopeError } from "../../model/error.ts";
import type { Playback, Viewer } from "../../model/playback.ts";
import { parseRanks } from "../../model/ranges.ts";
import { eventKind, none, type Trace, type TraceWindow } from "../../model/trace.ts";
import { formatSeconds } from "../../model/units.ts";
import type { Listener, PlayedEvent } from "./lane.ts";
import { lengthOf, Player } from "./player.ts";

function parseTime(option: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const seconds = secondsIn(text);
  if (seconds >= 0) return seconds;
  throw new RankscopeError(`${option} ${text} is not a time.`, "Write it like 1.5, 20ms or 3min.");
}

/** Reads the options `--from`, `--until` and `--ranks` for a job of `size` ranks. */
export function parseWindow(options: { from?: string; until?: string; ranks?: string }, size: number): TraceWindow {
  return {
    fromSeconds: parseTime("--from", options.from),
    toSeconds: parseTime("--until", options.until),
    ranks: options.ranks === undefined ? undefined : parseRanks(options.ranks, size),
  };
}

/** A window with nothing left open. */
export class Selection implements Playback {
  readonly trace: Trace;
  readonly from: number;
  readonly to: number;
  readonly lanes: readonly number[];
  readonly places: Int32Array;

  constructor(trace: Trace, { fromSeconds = 0, toSeconds = Number.POSITIVE_INFINITY, ranks }: TraceWindow) {
    const seconds = lengthOf(trace);
    if (!(fromSeconds < toSeconds)) throw new RankscopeError("The window of time ends before it begins.");
    if (fromSeconds > seconds) {
      throw new RankscopeError(
        `The window begins after the end of the trace, which is ${formatSeconds(seconds)} long.`,
      );
    }
    const chosen = ranks && new Set(ranks);
    this.from = fromSeconds;
    this.to = Math.min(toSeconds, seconds);
    this.trace = trace;
    this.lanes = [...trace.threads.keys()].filter((lane) => chosen?.has(trace.threads[lane].rank) ?? true);
    if (this.lanes.length === 0) throw new RankscopeError("None of these ranks has a trace.");
    this.places = new Int32Array(trace.threads.length).fill(none);
    for (const [place, lane] of this.lanes.entries()) this.places[lane] = place;
  }

  *play(viewer: Viewer): Generator<number> {
    const screening = new Screening(this, viewer, { eager: true });
    yield* screening.player.batches();
    screening.finish();
    yield 1;
  }
}

/** Passes on to a viewer what one thread does inside a window. */
class Projector implements Listener {
  private readonly place: number;
  private readonly from: number;
  private readonly viewer: Viewer;
  private readonly screening: Screening;
  private readonly open: { readonly region: number; start: number }[] = [];
  /** How many of the open regions the viewer has been told of. */
  private shown = 0;
  private reached = 0;

  constructor(place: number, from: number, viewer: Viewer, screening: Screening) {
    this.screening = screening;
    this.place = place;
    this.from = from;
    this.viewer = viewer;
  }

  end(event: PlayedEvent): void {
    if (event.start > this.screening.player.until) return;
    const visible = event.end >= this.from;
    if (visible) this.reveal(event.start);
    this.reached = event.end;
    if (event.kind === eventKind.enterRegion) {
      this.open.push({ region: event.region, start: event.start });
    } else if (event.kind === eventKind.leaveRegion) {
      const depth = this.open.findLastIndex(({ region }) => region === event.region);
      if (depth >= 0) this.close(depth, event.end);
    } else if (visible) this.viewer.call(this.place, event);
  }

  /** Closes the regions that are still open at the end of the window or of the thread. */
  finish(time: number): void {
    const end = Math.max(this.reached, time);
    if (end >= this.from) this.reveal(end);
    this.close(0, end);
  }

  private reveal(latest: number): void {
    for (; this.shown < this.open.length; this.shown++) {
      const open = this.open[this.shown];
      open.start = Math.max(open.start, Math.min(this.from, latest));
      this.viewer.enter?.(this.place, open.region, open.start);
    }
  }

  private close(depth: number, time: number): void {
    for (; this.shown > depth; this.shown--) {
      const { region, start } = this.open[this.shown - 1];
      this.viewer.leave?.(this.place, region, start, time, this.shown - 1);
    }
    this.open.length = depth;
  }
}

/** Plays the whole trace up to the end of a window, since waiting depends on all ranks, and shows what is inside. */
export class Screening {
  readonly player: Player;
  private readonly lanes: readonly number[];
  private readonly projectors: readonly Projector[];

  constructor({ trace, lanes, places, from, to }: Selection, viewer: Viewer, { eager = false } = {}) {
    this.lanes = lanes;
    this.projectors = lanes.map((_, place) => new Projector(place, from, viewer, this));
    this.player = new Player(
      trace,
      Array.from(places, (place) => (place === none ? {} : this.projectors[place])),
      { eager, until: to },
    );
  }

  /** Call this when the player is done. */
  finish(): void {
    for (const [place, projector] of this.projectors.entries()) {
      const { thread, cursor } = this.player.lanes[this.lanes[place]];
      projector.finish(Math.min(cursor.stop?.seconds ?? thread.end, this.player.until));
    }
  }
}
