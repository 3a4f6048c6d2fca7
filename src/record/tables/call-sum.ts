import type { Cell } from "../cells.ts";

/** Calls added up. The shortest and longest are unknown until one has returned. */
export class CallSum {
  count = 0;
  seconds = 0;
  minSeconds = Number.NaN;
  maxSeconds = Number.NaN;
  waitCount = 0;
  waitSeconds = 0;
  sentBytes = 0;
  receivedBytes = 0;

  addCalls(calls: Cell | CallSum): void {
    this.count += calls.count;
    this.seconds += calls.seconds;
    this.waitCount += calls.waitCount;
    this.waitSeconds += calls.waitSeconds;
    if (calls.count === 0) return;
    if (!(calls.minSeconds >= this.minSeconds)) this.minSeconds = calls.minSeconds;
    if (!(calls.maxSeconds <= this.maxSeconds)) this.maxSeconds = calls.maxSeconds;
  }

  addBytes(sent: number, received: number): void {
    this.sentBytes += sent;
    this.receivedBytes += received;
  }

  clear(): void {
    this.count = this.seconds = this.waitCount = this.waitSeconds = this.sentBytes = this.receivedBytes = 0;
    this.minSeconds = this.maxSeconds = Number.NaN;
  }
}
