import { secondsIn } from "../../model/durations.ts";
import { RankscopeError } from "../../model/error.ts";
import type { Playback, Viewer } from "../../model/playback.ts";
import { parseRanks } from "../../model/ranges.ts";
import { eventKind, none, type Trace, type TraceWindow } from "../../model/trace.ts";
import { formatSeconds } from "../../model/units.ts";
import type { Listener, PlayedEvent } from "./location.ts";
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

/** A window whose limits have been checked against a trace, and filled in where they were left out. */
export class ResolvedWindow implements Playback {
  readonly trace: Trace;
  readonly from: number;
  readonly to: number;
  readonly locations: readonly number[];
  readonly places: Int32Array;

  constructor(trace: Trace, { fromSeconds = 0, toSeconds = Number.POSITIVE_INFINITY, ranks }: TraceWindow) {
    const seconds = lengthOf(trace);
    if (!(fromSeconds < toSeconds)) throw new RankscopeError("The window of time must end later than it begins.");
    if (fromSeconds > seconds) {
      throw new RankscopeError(
        `The window begins after the end of the trace, which is ${formatSeconds(seconds)} long.`,
      );
    }
    const chosen = ranks && new Set(ranks);
    this.from = fromSeconds;
    this.to = Math.min(toSeconds, seconds);
    this.trace = trace;
    this.locations = [...trace.threads.keys()].filter((location) => chosen?.has(trace.threads[location].rank) ?? true);
    if (this.locations.length === 0) throw new RankscopeError("None of these ranks has a trace.");
    this.places = new Int32Array(trace.threads.length).fill(none);
    for (const [place, location] of this.locations.entries()) this.places[location] = place;
  }

  *play(viewer: Viewer): Generator<number> {
    const windowPlayer = new WindowPlayer(this, viewer);
    yield* windowPlayer.player.batches();
    windowPlayer.finish();
    yield 1;
  }
}

/** Passes on to a viewer what one thread does inside a window. */
class WindowFilter implements Listener {
  private readonly place: number;
  private readonly from: number;
  private readonly viewer: Viewer;
  private readonly windowPlayer: WindowPlayer;
  private readonly open: { readonly region: number; start: number }[] = [];
  /** How many of the open regions the viewer has been told of. */
  private shown = 0;
  private reached = 0;

  constructor(place: number, from: number, viewer: Viewer, windowPlayer: WindowPlayer) {
    this.windowPlayer = windowPlayer;
    this.place = place;
    this.from = from;
    this.viewer = viewer;
  }

  end(event: PlayedEvent): void {
    if (event.start > this.windowPlayer.player.until) return;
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
export class WindowPlayer {
  readonly player: Player;
  private readonly locations: readonly number[];
  private readonly filters: readonly WindowFilter[];

  constructor({ trace, locations, places, from, to }: ResolvedWindow, viewer: Viewer, { inOrder = false } = {}) {
    this.locations = locations;
    this.filters = locations.map((_, place) => new WindowFilter(place, from, viewer, this));
    this.player = new Player(
      trace,
      Array.from(places, (place) => (place === none ? {} : this.filters[place])),
      { inOrder, until: to },
    );
  }

  /** Call this when the player is done. */
  finish(): void {
    for (const [place, filter] of this.filters.entries()) {
      const { thread, cursor } = this.player.locations[this.locations[place]];
      filter.finish(Math.min(cursor.stop?.seconds ?? thread.end, this.player.until));
    }
  }
}
