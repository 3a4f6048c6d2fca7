/** File writes send what the buffer gives. Reads receive what the status says, since a file may end early. */
import { type Action, each, type Mode, type RoleTable, role, uniform } from "./role.ts";

const write = (mode: Mode): Action => ({
  does: "transfer",
  mode,
  transfer: { sent: { on: "all", amount: uniform("count", "type") }, sizeBy: "sent" },
});
const read = (mode: Mode): Action => ({ does: "readFile", mode });
const nothing: Action = { does: "nothing" };

/** Every form of reading and writing for one way of finding the place in the file. */
function accessRoles(suffix: string, collective: boolean): RoleTable {
  const data = suffix.startsWith("_at") ? "comm _ _ count type" : "comm _ count type";
  const writes = { collective, writesFile: true };
  return {
    [`File_write${suffix}`]: role("file", `${data} _`, write("blocking"), writes),
    [`File_read${suffix}`]: role("file", `${data} status`, read("blocking"), { collective }),
    [`File_iwrite${suffix}`]: role("file", `${data} request`, write("immediate"), writes),
    [`File_iread${suffix}`]: role("file", `${data} request`, read("immediate"), { collective }),
    ...(collective && {
      [`File_write${suffix}_begin`]: role("file", data, write("blocking"), { ...writes, splitPart: "begin" }),
      [`File_read${suffix}_begin`]: role("file", data, nothing, { collective, splitPart: "begin" }),
      [`File_read${suffix}_end`]: role("file", "comm _ status", read("blocking"), { splitPart: "end" }),
      [`File_write${suffix}_end`]: role("file", "comm _ _", nothing, { writesFile: true, splitPart: "end" }),
    }),
  };
}

const collective = { collective: true };

export const fileRoles: RoleTable = {
  ...Object.assign({}, ...["", "_at", "_shared"].map((suffix) => accessRoles(suffix, false))),
  ...Object.assign({}, ...["_all", "_at_all", "_ordered"].map((suffix) => accessRoles(suffix, true))),
  File_open: role(
    "file",
    "comm fileName _ _ made",
    { does: "makeCommunicator", mode: "blocking", origin: "copy" },
    collective,
  ),
  File_close: role("file", "freed", { does: "freeCommunicator" }, collective),
  File_seek: role("file", "comm _ _", nothing),
  File_get_size: role("file", "comm _", nothing),
  File_sync: role("file", "comm", nothing, collective),
  File_set_view: role("file", "comm _ _ _ _ _", nothing, collective),
  File_seek_shared: role("file", "comm _ _", nothing, collective),
  ...each(
    "File_set_size File_preallocate File_set_atomicity File_set_info",
    role("file", "comm _", nothing, collective),
  ),
};
