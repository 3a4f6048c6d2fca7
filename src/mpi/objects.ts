/** The life of MPI itself, and of communicators and types. */
import { each, type Role, type RoleTable, role } from "./role.ts";

function make(origin: "copy" | "child" | "members", parameters: string): Role {
  const collective = parameters.includes("comm");
  const immediate = parameters.endsWith("request");
  return role(
    immediate ? "startCollective" : "collective",
    parameters,
    { does: "makeCommunicator", mode: immediate ? "immediate" : "blocking", origin },
    { collective, hidesWaiting: origin === "members" },
  );
}

const local = { local: true };
const makeType = (inputs: number): Role => role("other", `${"_ ".repeat(inputs)}made`, { does: "makeType" }, local);

export const objectRoles: RoleTable = {
  Init: role("lifecycle", "_ _", { does: "init" }),
  Init_thread: role("lifecycle", "_ _ _ _", { does: "init" }),
  Finalize: role("lifecycle", "", { does: "finalize" }),
  Abort: role("lifecycle", "_ exitCode", { does: "abort" }),
  Session_init: role("lifecycle", "_ _ session", { does: "openSession" }),
  Session_finalize: role("lifecycle", "_", { does: "closeSession" }),
  Pcontrol: role("other", "level", { does: "control" }),

  Comm_dup: make("copy", "comm made"),
  Comm_dup_with_info: make("copy", "comm _ made"),
  Comm_idup: make("copy", "comm made request"),
  Comm_idup_with_info: make("copy", "comm _ made request"),
  ...each("Comm_create Intercomm_merge Cart_sub", make("child", "comm _ made")),
  Comm_split: { ...make("child", "comm _ _ made"), synchronizes: true },
  Comm_split_type: make("child", "comm _ _ _ made"),
  ...each("Cart_create Graph_create", make("child", "comm _ _ _ _ made")),
  Dist_graph_create: make("child", "comm _ _ _ _ _ _ _ made"),
  Dist_graph_create_adjacent: make("child", "comm _ _ _ _ _ _ _ _ made"),
  Comm_create_group: make("members", "_ _ _ made"),
  Comm_create_from_group: make("members", "_ _ _ _ made"),
  Intercomm_create: make("members", "comm _ _ _ _ made"),
  Intercomm_create_from_groups: make("members", "_ _ _ _ _ _ _ made"),
  Comm_spawn: make("members", "_ _ _ _ _ comm made _"),
  Comm_spawn_multiple: make("members", "_ _ _ _ _ _ comm made _"),
  ...each("Comm_accept Comm_connect", make("members", "_ _ _ comm made")),
  Comm_join: make("members", "_ made"),
  Comm_free: role("other", "freed", { does: "freeCommunicator" }),
  Comm_disconnect: role("collective", "freed", { does: "freeCommunicator" }, { collective: true }),
  Comm_set_name: role("other", "comm newName", { does: "nameCommunicator" }, local),

  Type_dup: makeType(1),
  Type_contiguous: makeType(2),
  Type_create_resized: makeType(3),
  ...each("Type_vector Type_hvector Type_indexed Type_hindexed Type_struct Type_create_struct", makeType(4)),
  ...each("Type_create_hvector Type_create_hindexed Type_create_indexed_block Type_create_hindexed_block", makeType(4)),
  Type_create_subarray: makeType(6),
  Type_create_darray: makeType(9),
  Type_free: role("other", "freed", { does: "freeType" }, local),
};
