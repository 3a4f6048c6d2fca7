/** Reads a JSON object whose members may be larger than memory, by cutting its arrays between their items. */
import { cutShort, damaged, type Input, inputLimits, type Text, tooLarge } from "../reading/input.ts";

/** A member that is an array comes as one or more batches of `items`. */
export type Member = { readonly key: string } & ({ readonly value: unknown } | { readonly items: readonly unknown[] });

const [quote, backslash, comma, openList, closeList, openObject, closeObject] = [...'"\\,[]{}'].map((character) =>
  character.charCodeAt(0),
);

/** Finds where values end; `JSON.parse` reads and checks them. */
class Scanner {
  ended = false;
  private readonly input: Input;
  /** What has not been parsed yet, of which the first `scanned` characters have been seen. */
  private text = "";
  private scanned = 0;
  private depth = 0;
  private inString = false;
  /** The member whose array is open, or has just closed. */
  private key: string | undefined;

  constructor(input: Input) {
    this.input = input;
  }

  take(chunk: string): Member[] {
    const members: Member[] = [];
    const text = this.text + chunk;
    let { depth, inString, scanned: at } = this;
    let [start, lastItemEnd] = [0, -1];
    for (; at < text.length && !this.ended; at++) {
      const code = text.charCodeAt(at);
      if (inString) {
        if (code === backslash) at++;
        else if (code === quote) inString = false;
      } else if (code === quote) inString = true;
      else if (code === openList || code === openObject) {
        if (depth === 1 && code === openList) this.key = this.members(`${text.slice(start, at)}0`)[0].key;
        if (depth === 0 || (depth === 1 && code === openList)) start = at + 1;
        depth++;
      } else if (code === comma || code === closeList || code === closeObject) {
        if (depth === 1) members.push(...this.endMember(text.slice(start, at)));
        else if (depth === 2 && this.key !== undefined && code !== comma)
          members.push(this.items(text.slice(start, at)));
        else if (depth === 2 && this.key !== undefined) lastItemEnd = at;
        if (code !== comma) depth--;
        if (depth <= 1 && (this.key !== undefined || code === comma)) start = at + 1;
        this.ended = depth === 0;
      }
    }
    if (lastItemEnd >= start) {
      members.push(this.items(text.slice(start, lastItemEnd)));
      start = lastItemEnd + 1;
    }
    Object.assign(this, { text: text.slice(start), scanned: at - start, depth, inString });
    if (!this.ended && this.text.length > inputLimits.pieceBytes)
      throw tooLarge(this.input, "one row", inputLimits.pieceBytes);
    return members;
  }

  private endMember(text: string): Member[] {
    const wasArray = this.key !== undefined;
    this.key = undefined;
    return wasArray && text.trim() === "" ? [] : this.members(text);
  }

  private members(text: string): Member[] {
    return Object.entries(this.parse(`{${text}}`) as object).map(([key, value]) => ({ key, value }));
  }

  private items(text: string): Member {
    return { key: this.key ?? "", items: this.parse(`[${text}]`) as unknown[] };
  }

  private parse(json: string): unknown {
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
