/** For one rank at a time: the messages and requests that each Wait, Test and Sendrecv call path completed. */
import { unitsOf } from "../../analysis/waiting/messages.ts";
import { cellRole } from "../layout/calls.ts";
import { isRemote, type WaitCells, type WaitContext } from "./cells.ts";

const { call, post, sentMessage } = cellRole;

export class Completions {
  readonly path: number;
  messages = 0;
  sentUnits = 0;
  receivedUnits = 0;
  /** The time of the calls that completed them. */
  seconds = 0;
  remote = false;
  /** The cell of a nonblocking collective among them, or -1. */
  collective = -1;
  /** File and one-sided requests, which have no partner to wait for. */
  others = 0;
  /** The calls of the path that completed something, and the waiting in all of its calls. */
  calls = 0;
  waitCount = 0;
  waitSeconds = 0;
  /** The time of the path's polls that found nothing. */
  emptySeconds = 0;
  /** The first of the messages' cells; `Traffic.next` links the others. */
  first = -1;

  constructor(path: number) {
    this.path = path;
  }

  /** Messages in opposite directions move at the same time. */
  get units(): number {
    return Math.max(this.sentUnits, this.receivedUnits);
  }
}

export class Traffic {
  /** In order of first sight. */
  readonly all: Completions[] = [];
  next = new Int32Array(0);
  /** Of all paths together. */
  units = 0;
  /** Without holes, which would make it a hash table. */
  private readonly byPath: (Completions | undefined)[] = [];
  private readonly context: WaitContext;

  constructor(context: WaitContext) {
    this.context = context;
  }

  load(cells: WaitCells): void {
    for (const { path } of this.all) this.byPath[path] = undefined;
    this.all.length = 0;
    this.units = 0;
    if (this.next.length < cells.length) this.next = new Int32Array(2 * cells.length);
    const { role } = cells;
    let lastPath = -1;
    let completions: Completions | undefined;
    for (let cell = 0; cell < cells.length; cell++) {
      if (role[cell] < sentMessage) continue;
      const path = this.completingPath(cells, cell);
      if (path < 0) continue;
      if (path !== lastPath || !completions) completions = this.at(path) ?? this.addPath(path);
      lastPath = path;
      if (cells.role[cell] === cellRole.completedOther) this.addRequests(completions, cells, cell);
      else this.addMessages(completions, cells, cell);
    }
    if (this.all.length > 0) this.countCalls(cells);
  }

  at(path: number): Completions | undefined {
    return path < this.byPath.length ? this.byPath[path] : undefined;
  }

  private countCalls({ role, path, count, length }: WaitCells): void {
    for (let cell = 0; cell < length; cell++) {
      const completions = role[cell] === call || role[cell] === post ? this.at(path[cell]) : undefined;
      if (completions) completions.calls += count[cell];
    }
  }

  private completingPath(cells: WaitCells, cell: number): number {
    const role = cells.role[cell];
    if (role === cellRole.transferPart) return -1;
    if (role !== sentMessage) return cells.via[cell];
    return this.context.functionOf(cells.path[cell]).kind === "exchange" ? cells.path[cell] : -1;
  }

  private addPath(path: number): Completions {
    const completions = new Completions(path);
    while (this.byPath.length < path) this.byPath.push(undefined);
    this.byPath[path] = completions;
    this.all.push(completions);
    return completions;
  }

  private addRequests(completions: Completions, cells: WaitCells, cell: number): void {
    const { kind } = this.context.functionOf(cells.path[cell]);
    if (kind === "file" || kind === "oneSided") completions.others += cells.count[cell];
    else if (kind === "startCollective" || (kind === "start" && cells.group[cell] >= 0)) completions.collective = cell;
  }

  private addMessages(completions: Completions, cells: WaitCells, cell: number): void {
    const units = unitsOf(cells.count[cell], cells.bytes[cell]);
    if (cells.role[cell] === cellRole.receivedMessage) completions.receivedUnits += units;
    else completions.sentUnits += units;
    this.units += units;
    completions.messages += cells.count[cell];
    completions.seconds += cells.seconds[cell];
    completions.remote ||= isRemote(this.context, cells, cell);
    this.next[cell] = completions.first;
    completions.first = cell;
  }
}
