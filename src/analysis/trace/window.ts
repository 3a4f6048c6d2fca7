/** Choosing a part of a trace. */
import { RankscopeError } from "../../model/error.ts";
import type { Playback, Viewer } from "../../model/playback.ts";
import { parseRanks } from "../../model/ranges.ts";
import { eventKind, none, type Trace, type TraceWindow } from "../../model/trace.ts";
import { formatSeconds } from "../units.ts";
import type { Lane, PlayedEvent } from "./lane.ts";
import { type Listener, lengthOf, Player } from "./player.ts";

const unitSeconds: Readonly<Record<string, number>> = {
  ns: 1e-9,
  us: 1e-6,
  µs: 1e-6,
  ms: 1e-3,
  s: 1,
  min: 60,
  h: 3600,
};

function parseTime(option: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const match = /^\s*((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(ns|us|µs|ms|s|min|h)?\s*$/.exec(text);
  if (!match) throw new RankscopeError(`${option} ${text} is not a time.`, "Write it like 1.5, 20ms or 3min.");
  return Number(match[1]) * unitSeconds[match[2] ?? "s"];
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
    const screening = new Screening(this, viewer);
    yield* screening.player.batches();
    screening.finish();
    yield 1;
  }
}

interface Nest {
  readonly open: { readonly region: number; start: number }[];
  /** How many of them the viewer has been told of. */
  shown: number;
  reached: number;
}

/** Passes on to a viewer what a player finds inside a window. */
export class Screening implements Listener {
  readonly player: Player;
  private readonly selection: Selection;
  private readonly viewer: Viewer;
  private readonly nests: readonly Nest[];

  constructor(selection: Selection, viewer: Viewer) {
    this.selection = selection;
    this.viewer = viewer;
    this.nests = selection.lanes.map(() => ({ open: [], shown: 0, reached: 0 }));
    this.player = new Player(selection.trace, this);
    this.player.until = selection.to;
  }

  end(lane: Lane, event: PlayedEvent): void {
    const place = this.selection.places[lane.index];
    if (place === none) return;
    const nest = this.nests[place];
    const visible = event.end >= this.selection.from;
    if (visible && nest.shown < nest.open.length) this.reveal(place, event.start);
    nest.reached = event.end;
    if (event.kind === eventKind.enterRegion) {
      nest.open.push({ region: event.region, start: event.start });
    } else if (event.kind === eventKind.leaveRegion) {
      const depth = nest.open.findLastIndex(({ region }) => region === event.region);
      if (depth >= 0) this.close(place, depth, event.end);
    } else if (visible) this.viewer.call(place, event);
  }

  /** Call this when the player is done. */
  finish(): void {
    for (const [place, nest] of this.nests.entries()) {
      const { thread, cursor } = this.player.lanes[this.selection.lanes[place]];
      const end = Math.max(nest.reached, Math.min(cursor.stop ? cursor.end : thread.end, this.player.until));
      if (end >= this.selection.from) this.reveal(place, end);
      this.close(place, 0, end);
    }
  }

  private reveal(place: number, latest: number): void {
    const nest = this.nests[place];
    for (; nest.shown < nest.open.length; nest.shown++) {
      const open = nest.open[nest.shown];
      open.start = Math.max(open.start, Math.min(this.selection.from, latest));
      this.viewer.enter?.(place, open.region, open.start);
    }
  }

  private close(place: number, depth: number, time: number): void {
    const nest = this.nests[place];
    for (; nest.shown > depth; nest.shown--) {
      const { region, start } = nest.open[nest.shown - 1];
      this.viewer.leave?.(place, region, start, time, nest.shown - 1);
    }
    nest.open.length = depth;
  }
}
