/** A failure that the user can act on. The command line prints it without a stack trace. */
export class RankscopeError extends Error {
  /** What to do about it, in a sentence or as a command to type. */
  readonly cure: string | undefined;

  constructor(message: string, cure?: string) {
    super(message);
    this.name = "RankscopeError";
    this.cure = cure;
  }
}

/** The text of whatever was thrown. */
export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}
