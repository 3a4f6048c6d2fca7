/** Time lost to the way in which files are read and written. */
import { sumOf } from "../../model/lists.ts";
import type { Frame } from "../../model/profile.ts";
import { nameRanks } from "../../model/ranges.ts";
import { formatBytes, formatCount, formatRate, formatSeconds } from "../../model/units.ts";
import { capitalised, ranksDo } from "../../model/words.ts";
import { excessOf } from "../compute/blame.ts";
import { sampledOf } from "../compute/stacks.ts";
import { nameCode, nameSite } from "../names.ts";
import { originOf } from "../origins.ts";
import type { Finding, SiteCost } from "../results.ts";
import { type Facts, findingOf, functionAt, inRole, meanOver, ranksAbove } from "./facts.ts";
import type { Load } from "./load.ts";
import { gainOf, stakeOf, sumByRank } from "./stakes.ts";

/** Reads and writes of up to this mean size cost more for being made than for their data. */
const smallBytes = 16 * 1024;
/** For each rank that makes any. */
const manyCalls = 500;
/** What one rank is taken to reach with large reads and writes, including the copies that gather the pieces. */
const largeBytesPerSecond = 400e6;

function bytesAt({ sentBytes, receivedBytes }: Pick<SiteCost, "sentBytes" | "receivedBytes">): number {
  return (sentBytes || 0) + (receivedBytes || 0);
}

/** ` to out.h5`, for the file on which a site spends its time, or "" if that is not known. */
function fileAt({ profile: { files, fileNames } }: Facts, site: SiteCost): string {
  const names = new Set<string>();
  for (let row = 0; files && row < files.length; row++) {
    if (site.paths.includes(files.path[row])) names.add(fileNames[files.name[row]]);
  }
  const [first] = names;
  if (first === undefined) return "";
  return ` ${site.sentBytes ? "to" : "from"} ${first}${names.size > 1 ? ` and ${formatCount(names.size - 1)} more` : ""}`;
}

export function findSmallIo(facts: Facts): Finding[] {
  const small = facts.sites
    .filter((site) => functionAt(facts, site).kind === "file" && (site.count ?? 0) >= manyCalls)
    .filter((site) => bytesAt(site) > 0 && bytesAt(site) / (site.count ?? 0) <= smallBytes)
    .map((site) => ({ site, kept: bytesAt(site) / largeBytesPerSecond / (site.totalSeconds ?? 0) }))
    .filter(({ kept }) => kept < 1);
  if (small.length === 0) return [];
  const callFactors = new Map(small.flatMap(({ site, kept }) => site.paths.map((path) => [path, kept] as const)));
  const saved = sumByRank(
    facts,
    [...callFactors.keys()],
    ({ seconds, waitSeconds }, path) => (seconds - (waitSeconds || 0)) * (1 - (callFactors.get(path) ?? 1)),
  );
  const [{ site }] = small;
  const [verb, verbs] = site.sentBytes ? ["write", "writes"] : ["read", "reads"];
  const otherLayer = /Open MPI/.test(facts.profile.run.mpi ?? "")
    ? " Then also give mpirun --mca io ^ompio, since Open MPI's own MPI-IO may still move the pieces one by one."
    : "";
  const collectively = functionAt(facts, site).collective
    ? ""
    : ` If the ranks' pieces alternate in the file, describe them with a file view and ${verb} them collectively ` +
      `(MPI_File_${verb}_all, or collective mode in HDF5).${otherLayer}`;
  return [
    findingOf(facts, {
      kind: "small-io",
      ...stakeOf(facts, gainOf(facts, saved, true), () => ({ callFactors })),
      culprits: ranksAbove(facts, saved),
      message: `${nameSite(site)} makes ${formatCount(site.count)} ${verbs} of ${formatBytes(bytesAt(site) / (site.count ?? 0))} each${fileAt(facts, site)}.`,
      evidence: [
        `They move only ${formatRate(bytesAt(site) / (site.totalSeconds ?? 0))} on each rank.`,
        `The gain assumes ${formatRate(largeBytesPerSecond)} for large ${verbs}, which depends on the file system.`,
      ],
      advice: `Gather the pieces in memory, and ${verb} a mebibyte or more in each call.${collectively}`,
      sites: small.slice(0, 2).map((each) => inRole(`${verbs} in`, each.site)),
    }),
  ];
}

const readsOrWrites =
  /^_*(?:GI_+|libc_|IO_(?:new_)?|isoc\d\d_)*(?:p?(?:read|write)v?(?:64)?|f(?:read|write|gets|puts|flush|sync|datasync)|v?f(?:printf|scanf)|getline|getdelim|file_\w+)(?:_chk|_unlocked|_nocancel|_internal)?$|^_gfortran_(?:st_(?:read|write)|transfer_)|basic_filebuf/;

function isIo(frame: Frame): boolean {
  return originOf(frame) === "system" && readsOrWrites.test(frame.symbol ?? "");
}

/** The culprits' excess of time in reading and writing, through MPI-IO or else the C, C++ and Fortran libraries. */
function excessInFiles(
  facts: Facts,
  load: Load,
  { culprits }: Finding,
): Pick<Finding, "seconds" | "code" | "sites"> & { where: string } {
  const sampled = sampledOf(facts.profile);
  const code = sampled
    ? excessOf(
        sampled,
        culprits,
        sampled.active.filter(({ frames }) => frames.some(isIo)),
      ).code
    : [];
  const inLibraries = sumOf(code, ({ seconds }) => seconds);
  const others =
    (sumOf(load.inFiles, (seconds) => seconds) - meanOver(culprits, load.inFiles) * culprits.length) /
    (facts.times.ranks - culprits.length);
  const inMpiIo = meanOver(culprits, load.inFiles) - others;
  const site = facts.sites.find(
    (each) => functionAt(facts, each).kind === "file" && !functionAt(facts, each).collective,
  );
  if (!site || inLibraries > inMpiIo)
    return {
      seconds: inLibraries,
      code,
      sites: [],
      where: code.length > 0 ? `reading or writing in ${nameCode(code[0])}` : "",
    };
  const role = site.sentBytes ? "writes in" : "reads in";
  return {
    seconds: inMpiIo,
    code: [],
    sites: [inRole(role, site)],
    where: `${site.sentBytes ? "writing" : "reading"}${fileAt(facts, site)} in ${nameSite(site)}`,
  };
}

/** A finding about late ranks becomes one about serial I/O if they are few, and are late because they read or write. */
export function asSerialIo(facts: Facts, load: Load, finding: Finding): Finding {
  const { culprits, kind, seconds, basis } = finding;
  const { ranks } = facts.times;
  const isFew = culprits.length > 0 && culprits.length <= Math.max(1, ranks / 8);
  if (!isFew || (kind !== "load-imbalance" && kind !== "root-bottleneck")) return finding;
  const excess = excessInFiles(facts, load, finding);
  const shared = excess.seconds * (1 - culprits.length / ranks);
  if (!(shared >= seconds / 2)) return finding;
  const waitsIn = finding.sites.filter(({ role }) => role === "waits in");
  return findingOf(facts, {
    kind: "serial-io",
    // Sampling alone may put a tenth of the time elsewhere.
    seconds: shared < 0.9 * seconds ? shared : seconds,
    basis,
    culprits,
    message:
      `${capitalised(ranksDo(culprits, "spend"))} ${formatSeconds(excess.seconds)} ${excess.where}, ` +
      `while the other ranks wait${waitsIn.length > 0 ? ` in ${nameSite(waitsIn[0])}` : ""}.`,
    code: excess.code,
    evidence: [
      `The gain assumes that the file system serves each rank as fast as it now serves ${nameRanks(culprits)}.`,
    ],
    advice: "Let every rank read or write its own part, with MPI-IO or a parallel library such as HDF5 or NetCDF.",
    sites: [...excess.sites, ...waitsIn],
  });
}
