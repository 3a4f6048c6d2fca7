/** An mpiP report as header lines and rows of sections. Titles and columns vary with version and options. */
import { cutShort, damaged, decimal, excerpt, type Input, readPieces, squeezed, type Text } from "../reading/input.ts";

export class SectionRow {
  readonly cells: readonly string[];
  private readonly columns: ReadonlyMap<string, number>;
  private readonly input: Input;
  private readonly line: number;

  constructor(input: Input, line: number, columns: ReadonlyMap<string, number>, cells: readonly string[]) {
    this.input = input;
    this.line = line;
    this.columns = columns;
    this.cells = cells;
  }

  has(column: string): boolean {
    return this.columns.has(column);
  }

  text(column: string): string {
    const text = this.cells[this.columns.get(column) ?? -1];
    if (text === undefined) throw this.fault(`has no ${column}`);
    return text;
  }

  /** `shift` is for rows that have a label or a gap where the heading has none. */
  number(column: string, shift = 0): number {
    const value = decimal(this.cells[(this.columns.get(column) ?? Number.NaN) + shift]);
    if (!(value >= 0)) throw this.fault(`has no number for ${column}`);
    return value;
  }

  fault(what: string): Error {
    return damaged(this.input, `line ${this.line} of the report, ${excerpt(this.cells.join(" "))}, ${what}`);
  }
}

export interface Visitor {
  header(key: string, value: string): void;
  /** Gives what takes the section's rows, if they are wanted. */
  section(title: string): ((row: SectionRow) => void) | undefined;
}

export async function visitReport(input: Input, text: Text, visitor: Visitor): Promise<void> {
  let take: ReturnType<Visitor["section"]>;
  let columns: Map<string, number> | undefined;
  let number = 0;
  const rest = await readPieces(input, text, { separator: "\n", end: /@---\sEnd\sof\sReport/ }, visit);
  if (rest !== null) throw cutShort(input, 'it has no "End of Report"');

  function visit(piece: string): void {
    const line = piece.trim();
    number++;
    if (line === "" || line.startsWith("---")) return;
    if (line.startsWith("@---")) {
      take = visitor.section(squeezed(line.slice("@---".length)));
      columns = undefined;
    } else if (line.startsWith("@")) {
      const colon = line.indexOf(":");
      if (colon > 0) visitor.header(squeezed(line.slice(1, colon)), line.slice(colon + 1).trim());
    } else if (take && columns) {
      take(new SectionRow(input, number, columns, line.split(/\s+/)));
    } else {
      columns = new Map(line.split(/\s+/, 32).map((name, index) => [name, index]));
    }
  }
}
