/** For one rank at a time: the messages and requests that each Wait, Test and Sendrecv call path completed. */

import { sumOf } from "../../model/lists.ts";
import { unitsOf } from "../../model/network.ts";
import type { Cell, RankCells } from "../cells.ts";
import { counterRole } from "../layout/calls.ts";
import { isRemote, type WaitContext } from "./cells.ts";

export class Completions {
  readonly path: number;
  messages = 0;
  bytes = 0;
  /** The part of those that was received. */
  received = 0;
  receivedBytes = 0;
  /** The time of the calls that completed them. */
  seconds = 0;
  remote = false;
  /** The cell of a nonblocking collective among them. */
  collective: Cell | null = null;
  /** File and one-sided requests, which have no partner to wait for. */
  others = 0;
  /** The calls of the path that completed something, and the waiting in all of its calls. */
  calls = 0;
  waitCount = 0;
  waitSeconds = 0;
  /** The time of the path's polls that found nothing. */
  emptySeconds = 0;
  /** The first of the messages' cells; `nextCompleted` links the others. */
  first: Cell | null = null;

  constructor(path: number) {
    this.path = path;
  }

  get allUnits(): number {
    return unitsOf(this.messages, this.bytes);
  }

  /** Messages in opposite directions move at the same time. */
  get units(): number {
    const received = unitsOf(this.received, this.receivedBytes);
    return Math.max(this.allUnits - received, received);
  }
}

export class Traffic {
  /** In order of first sight. */
  readonly all: Completions[] = [];
  /** Of all paths together. */
  units = 0;
  /** Without holes, which would make it a hash table. */
  private readonly byPath: (Completions | undefined)[] = [];
  private readonly context: WaitContext;

  constructor(context: WaitContext) {
    this.context = context;
  }

  load(rank: RankCells): void {
    for (const { path } of this.all) this.byPath[path] = undefined;
    this.all.length = 0;
    const completing: Cell[] = [];
    for (const cell of rank.cells) {
      if (!cell.type.isCall) this.addCompleted(rank, cell);
      else if (cell.type.completes) completing.push(cell);
    }
    for (const { type, count } of completing) {
      const completions = this.at(type.path);
      if (completions !== undefined) completions.calls += count;
    }
    this.units = sumOf(this.all, ({ allUnits }) => allUnits);
  }

  at(path: number): Completions | undefined {
    return path < this.byPath.length ? this.byPath[path] : undefined;
  }

  private addCompleted(rank: RankCells, cell: Cell): void {
    const path = completingPath(cell);
    if (path < 0) return;
    const completions = this.at(path) ?? this.addPath(path);
    if (cell.type.role === counterRole.completedOther) addRequests(completions, cell);
    else this.addMessages(completions, rank, cell);
  }

  private addPath(path: number): Completions {
    const completions = new Completions(path);
    while (this.byPath.length < path) this.byPath.push(undefined);
    this.byPath[path] = completions;
    this.all.push(completions);
    return completions;
  }

  private addMessages(completions: Completions, rank: RankCells, cell: Cell): void {
    if (cell.type.receives) {
      completions.received += cell.count;
      completions.receivedBytes += cell.bytes;
    }
    completions.bytes += cell.bytes;
    completions.messages += cell.count;
    completions.seconds += cell.seconds;
    completions.remote ||= isRemote(this.context, rank, cell);
    cell.nextCompleted = completions.first;
    completions.first = cell;
  }
}

function completingPath({ type: { role, path, called }, via }: Cell): number {
  if (role === counterRole.transferPart) return -1;
  if (role !== counterRole.sentMessage) return via;
  return called.kind === "exchange" ? path : -1;
}

function addRequests(completions: Completions, cell: Cell): void {
  const { kind } = cell.type.called;
  if (kind === "file" || kind === "oneSided") completions.others += cell.count;
  else if (kind === "startCollective" || (kind === "start" && cell.group >= 0)) completions.collective = cell;
}
