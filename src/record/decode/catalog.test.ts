import { expect, it } from "vitest";
import { HostWriter } from "../../../test/support/host-writer.ts";
import { HostFile } from "../host/host-file.ts";
import { frame, path } from "../layout/calls.ts";
import { Catalog } from "./catalog.ts";

/** Each rank on a host of its own, with one path. That of rank `damaged` leads to line 99 in place of 5. */
function hostsOf(ranks: number, damaged: number) {
  return Array.from({ length: ranks }, (_, rank) => {
    const host = new HostWriter(`n${rank}`);
    const ref = host.rank(rank, ranks).path("MPI_Send a.c:5");
    const file = new HostFile(host.name, host.bytes());
    if (rank === damaged) host.set(frame, file.u32(ref, path.at.frame), { offset: 99 });
    return { file, ref };
  });
}

function linesOf(hosts) {
  const catalog = new Catalog();
  return hosts.map(({ file, ref }) => {
    const again = new HostFile(file.name, file.bytes);
    return catalog.stacks.addressesOf(catalog.stackOf(catalog.pathId(again, ref)))[0].offset;
  });
}

it("does not let the first rank's damaged frames speak for the others, however often they are read", () => {
  const [first, ...others] = hostsOf(4, 0);
  expect(linesOf([first, first, ...others])).toEqual([99, 99, 5, 5, 5]);
});

it("goes by a path's hash once two ranks have agreed on it", () => {
  expect(linesOf(hostsOf(3, 2))).toEqual([5, 5, 5]);
});
