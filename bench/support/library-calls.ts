/** Scripts that each open a run through the built library and make one kind of call that no command makes alone. */
import { join } from "node:path";
import { root } from "../../test/support/mpi.ts";

const bodies = {
  open: "",
  tableRows: "for (const name of tableNames) for (const row of tableRows(run.profile, name) ?? []);",
  breakdown: 'breakdown(run, ["lines", "callTree", "threads"]);',
  detail: "for await (const rank of run.detail());",
};

const prelude = `import { breakdown, open, tableNames, tableRows } from ${JSON.stringify(join(root, "dist/index.js"))};
const run = await open(process.argv[1]);`;

export const libraryCalls = Object.entries(bodies).map(([name, body]) => ({ name, script: prelude + body }));
