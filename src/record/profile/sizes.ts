/** The profile's `sizes`: a row for each rank, function and size class. */
import { type Profile, sizeSchema } from "../../model/profile.ts";
import { sizeClasses } from "../../model/sizes.ts";
import { RankRows } from "../../model/table.ts";
import type { DecodedRank } from "../decode/rank.ts";
import type { TableReader } from "./table-reader.ts";

export class SizeReader implements TableReader {
  private readonly rows: RankRows<typeof sizeSchema>;

  constructor(ranks: number) {
    this.rows = new RankRows(sizeSchema, ranks);
  }

  /** Completing a send adds time to its size class, but no message. */
  add({ rank, counters }: DecodedRank): void {
    for (const { type, count, seconds } of counters) {
      if (!type.moves && !type.isMessage) continue;
      const row = this.rows.rowOf(type.function * sizeClasses + type.sizeClass);
      const { columns } = this.rows;
      columns.function[row] = type.function;
      columns.firstClass[row] = columns.lastClass[row] = type.sizeClass;
      if (type.moves) columns.count[row] += count;
      columns.seconds[row] += seconds;
    }
    this.rows.endRank(rank);
  }

  finish(): Partial<Profile> {
    return { sizes: this.rows.finish() };
  }
}
