/** Reads a JSON object whose members may be larger than memory, by cutting its arrays between their items. */
import { cutShort, damaged, type Input, inputLimits, type Text, tooLarge } from "../reading/input.ts";

/** A member that is an array comes as one or more batches of `items`. */
export type Member = { readonly key: string } & ({ readonly value: unknown } | { readonly items: readonly unknown[] });

/** Finds where values end; `JSON.parse` reads and checks them. */
class Scanner {
  ended = false;
  private readonly input: Input;
  /** What has not been parsed yet begins at `start`, and has been scanned up to `scanned`. */
  private text = "";
  private start = 0;
  private scanned = 0;
  private depth = 0;
  private inString = false;
  /** The member whose array is open, or has just closed, and the last comma between its items. */
  private key: string | undefined;
  private lastComma = -1;
  private found: Member[] = [];

  constructor(input: Input) {
    this.input = input;
  }

  take(chunk: string): Member[] {
    this.text = this.text.slice(this.start) + chunk;
    this.scanned -= this.start;
    [this.start, this.lastComma, this.found] = [0, -1, []];
    if (this.key !== undefined && this.depth >= 2) this.takeLines();
    this.scan();
    if (this.lastComma >= this.start) this.addItems(this.lastComma);
    if (!this.ended && this.text.length - this.start > inputLimits.pieceBytes) {
      throw tooLarge(this.input, "one row", inputLimits.pieceBytes);
    }
    return this.found;
  }

  /**
   * Our own files have one item on each line, so all whole lines are tried in one `JSON.parse`, which saves a quarter of
   * the time. If that fails, the text is scanned character by character.
   */
  private takeLines(): void {
    const comma = this.text.lastIndexOf("},\n{") + 1;
    if (comma === 0) return;
    try {
      this.addItems(comma);
    } catch {
      return;
    }
    [this.scanned, this.depth, this.inString] = [this.start, 2, false];
  }

  private scan(): void {
    const { text } = this;
    let { scanned: at, inString } = this;
    for (; at < text.length && !this.ended; at++) {
      const character = text[at];
      if (character === '"') inString = !inString;
      else if (inString) at += character === "\\" ? 1 : 0;
      else if (character === "{" || character === "[") this.open(at, character === "[");
      else if (character === "}" || character === "]") this.close(at);
      else if (character === "," && this.depth === 1) this.endMember(at);
      else if (character === "," && this.depth === 2 && this.key !== undefined) this.lastComma = at;
    }
    [this.scanned, this.inString] = [at, inString];
  }

  private open(at: number, isArray: boolean): void {
    if (this.depth === 0) this.cut(at);
    if (this.depth === 1 && isArray) [this.key] = Object.keys(this.parse(`{${this.cut(at)}0}`));
    this.depth++;
  }

  private close(at: number): void {
    if (this.depth === 1) this.endMember(at);
    if (this.depth === 2 && this.key !== undefined) this.addItems(at);
    this.ended = --this.depth === 0;
  }

  /** After an array there is nothing left of the member, which parses as an empty object. */
  private endMember(at: number): void {
    this.key = undefined;
    for (const [key, value] of Object.entries(this.parse(`{${this.cut(at)}}`))) this.found.push({ key, value });
  }

  private addItems(end: number): void {
    const items = this.parse(`[${this.text.slice(this.start, end)}]`) as unknown[];
    this.found.push({ key: this.key ?? "", items });
    this.start = end + 1;
  }

  /** The text up to the mark at `end`, which is passed over. */
  private cut(end: number): string {
    const text = this.text.slice(this.start, end);
    this.start = end + 1;
    return text;
  }

  private parse(json: string): object {
    try {
      return JSON.parse(json);
    } catch {
      throw damaged(this.input, `it is not valid JSON${this.key === undefined ? "" : ` in "${this.key}"`}`);
    }
  }
}

/** `text` begins with the object; what follows the object is left unread. */
export async function* membersOf(input: Input, text: Text): AsyncIterable<Member> {
  const scanner = new Scanner(input);
  for await (const chunk of text) {
    yield* scanner.take(chunk);
    if (scanner.ended) return;
  }
  throw cutShort(input, "its JSON object is not closed");
}
