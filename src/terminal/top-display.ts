/** Takes over a terminal, and gives it back as it was. */
import { emitKeypressEvents, type Key } from "node:readline";
import { paint, type Screen, screenOf } from "./screen.ts";

/** The second screen, no cursor, and no wrapping of lines that are too long; then the reverse. */
const [takeOver, giveBack] = ["\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"];
const [home, clearLine, clearBelow] = ["\x1b[H", "\x1b[2K", "\x1b[J"];
const endingSignals = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

export type Picture = (screen: Screen, height: number) => readonly string[];

export class Display {
  private readonly quitting = new AbortController();
  /** Aborted when the user asks to quit. */
  readonly signal = this.quitting.signal;
  private picture: Picture = () => [];

  constructor() {
    this.occupy(true);
    emitKeypressEvents(process.stdin);
    process.stdin.on("keypress", this.onKey);
    process.stdout.on("resize", this.draw);
    for (const name of endingSignals) process.on(name, this.quit);
  }

  /** Shows a picture now, and again at each change of size. */
  show(picture: Picture): void {
    this.picture = picture;
    this.draw();
  }

  close(): void {
    for (const name of endingSignals) process.off(name, this.quit);
    process.stdout.off("resize", this.draw);
    process.stdin.off("keypress", this.onKey).pause();
    this.occupy(false);
  }

  private occupy(taken: boolean): void {
    if (process.stdin.isTTY) process.stdin.setRawMode(taken);
    process.stdout.write(taken ? takeOver : giveBack);
  }

  private readonly quit = (): void => this.quitting.abort();

  /** In raw mode the terminal sends Ctrl+C and Ctrl+Z as keys. */
  private readonly onKey = (_: string, { name, ctrl }: Key): void => {
    if (ctrl ? name === "c" || name === "d" : name === "q" || name === "escape") this.quit();
    if (!ctrl || name !== "z") return;
    this.occupy(false);
    process.kill(process.pid, "SIGTSTP");
    this.occupy(true);
    this.draw();
  };

  private readonly draw = (): void => {
    const screen = screenOf(process.stdout);
    const height = Math.max(1, (process.stdout.rows || 24) - 1);
    const lines = this.picture(screen, height).map((line) => `${clearLine}${line}\r\n`);
    process.stdout.write(
      `${home}${lines.join("")}${clearBelow}\x1b[${height + 1}H${paint(screen, "faint", "q quits")}`,
    );
  };
}
