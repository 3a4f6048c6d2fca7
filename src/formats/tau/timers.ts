/**
 * A rank's regions and call paths as TAU's timers. They form one tree: the root, regions, frames of the stack, MPI
 * calls. Each node is a call-path timer, and all nodes of one name together are that name's flat timer.
 */
import type { Profile } from "../../model/profile.ts";
import { type Span, spansByRank } from "../by-rank.ts";
import type { RankView } from "../per-rank.ts";
import { frameTimer, mpiTimer, pathSeparator, regionTimer, rootTimer } from "./names.ts";

type Group = "TAU_DEFAULT" | "TAU_USER" | "TAU_UNWIND" | "MPI";

/** A line of the file. Its figures are those of `rank`, and its times are whole nanoseconds, which add up exactly. */
interface Line {
  readonly start: string;
  readonly end: string;
  rank: number;
  calls: number;
  childCalls: number;
  inChildren: number;
  inclusive: number;
}

interface Node extends Line {
  readonly name: string;
  readonly group: Group;
  readonly parent: Node | null;
  readonly children: Map<string, Node>;
  readonly flat: Line;
  /** The same name is further out on the path, so its time is already in the flat timer. */
  readonly recursive: boolean;
}

/** pprof reads lines of up to 64 KiB, and a character can take three bytes. */
const longestName = 20_000;

const nanoseconds = (seconds: number): number => Math.round(seconds * 1e9) || 0;

function lineOf(name: string, groups: string): Line {
  const fitting = name.length > longestName ? `...${name.slice(-longestName)}` : name;
  return {
    start: `"${fitting}" `,
    end: ` 0 GROUP="${groups}" \n`,
    rank: -1,
    calls: 0,
    childCalls: 0,
    inChildren: 0,
    inclusive: 0,
  };
}

function format({ start, calls, childCalls, inChildren, inclusive, end }: Line): string {
  return `${start}${calls} ${childCalls} ${Math.max(0, inclusive - inChildren) / 1000} ${inclusive / 1000}${end}`;
}

export class TimerTree {
  private readonly profile: Profile;
  private readonly flats = new Map<string, Line>();
  private readonly root: Node;
  private readonly regionNodes: Node[] = [];
  private readonly pathNodes: readonly Node[];
  private readonly functionLines: readonly Line[];
  private readonly regionsOf: (rank: number) => Span;
  private readonly pathsOf: (rank: number) => Span;
  /** The rank at hand, and its lines: each node after its parent. */
  private rank = -1;
  private nodes: Node[] = [];
  private flatLines: Line[] = [];

  constructor(profile: Profile) {
    this.profile = profile;
    this.root = this.makeNode(null, rootTimer, "TAU_DEFAULT");
    for (const { name, parent } of profile.regionTree) {
      this.regionNodes.push(this.child(this.regionNodes[parent] ?? this.root, regionTimer(name), "TAU_USER"));
    }
    const names = profile.functions.map(({ name }) => mpiTimer(name));
    this.functionLines = names.map((name) => this.flatOf(name, "MPI"));
    this.pathNodes = (profile.paths ?? []).map((path) => {
      const region = this.regionNodes[path.region] ?? this.root;
      const caller = path.frames.reduceRight(
        (outer, frame) => this.child(outer, frameTimer(frame), "TAU_UNWIND"),
        region,
      );
      return this.child(caller, names[path.function], "MPI");
    });
    this.regionsOf = spansByRank(profile.regions, profile.run.ranks);
    this.pathsOf = spansByRank(profile.pathRanks, profile.run.ranks);
  }

  /** The rank's lines, the root first. */
  linesOf(view: RankView): string[] {
    [this.rank, this.nodes, this.flatLines] = [view.rank, [], []];
    const root = this.visit(this.root);
    const { ranks, regions, pathRanks } = this.profile;
    const { rank } = view;
    // As in TAU, the root covers Init and Finalize too.
    const parts = [ranks.initSeconds[rank], ranks.wallSeconds[rank], ranks.finalizeSeconds[rank]];
    add(root, Number(view.recorded), 0);
    for (const seconds of parts) add(root, 0, seconds);
    for (let { start: row, end } = this.regionsOf(rank); regions && row < end; row++) {
      add(this.visit(this.regionNodes[regions.region[row]]), regions.count[row], regions.seconds[row]);
    }
    for (let { start: row, end } = this.pathsOf(rank); pathRanks && row < end; row++) {
      add(this.visit(this.pathNodes[pathRanks.path[row]]), pathRanks.count[row], pathRanks.seconds[row]);
    }
    this.addFunctions(view.calls, pathRanks === null);
    this.sumUpwards();
    return [...this.flatLines, ...this.nodes.slice(1)].map(format);
  }

  private addFunctions({ start, end }: Span, underRoot: boolean): void {
    const { calls } = this.profile;
    for (let row = start; row < end; row++) {
      const line = this.touch(this.functionLines[calls.function[row]], this.flatLines);
      add(line, calls.count[row], calls.seconds[row]);
      if (underRoot) addChild(this.root, line);
    }
  }

  private sumUpwards(): void {
    for (const node of this.nodes.toReversed()) {
      // A frame was never timed itself, so it stands for the calls below it.
      if (node.group === "TAU_UNWIND") node.calls = node.childCalls;
      node.inclusive ||= node.inChildren;
      if (node.parent) addChild(node.parent, node);
      if (node.group === "MPI") continue;
      const { flat } = node;
      const inclusive = node.recursive ? 0 : node.inclusive;
      flat.calls += node.calls;
      flat.childCalls += node.childCalls;
      flat.inclusive += inclusive;
      flat.inChildren += inclusive - Math.max(0, node.inclusive - node.inChildren);
    }
  }

  private visit(node: Node): Node {
    if (node.rank === this.rank) return node;
    if (node.parent) this.visit(node.parent);
    this.touch(node.flat, this.flatLines);
    return this.touch(node, this.nodes);
  }

  /** Clears a line and lists it, the first time that the rank at hand has it. */
  private touch<Kind extends Line>(line: Kind, listed: Kind[]): Kind {
    if (line.rank !== this.rank) {
      line.rank = this.rank;
      line.calls = line.childCalls = line.inChildren = line.inclusive = 0;
      listed.push(line);
    }
    return line;
  }

  private flatOf(name: string, group: Group): Line {
    const line = this.flats.get(name) ?? lineOf(name, group);
    this.flats.set(name, line);
    return line;
  }

  private child(parent: Node, name: string, group: Group): Node {
    const node = parent.children.get(name) ?? this.makeNode(parent, name, group);
    parent.children.set(name, node);
    return node;
  }

  private makeNode(parent: Node | null, own: string, group: Group): Node {
    const flat = this.flatOf(own, group);
    const name = parent ? parent.name + pathSeparator + own : own;
    let outer = parent;
    while (outer && outer.flat !== flat) outer = outer.parent;
    return {
      ...lineOf(name, `TAU_CALLPATH|${group}`),
      name,
      group,
      parent,
      children: new Map(),
      flat,
      recursive: outer !== null,
    };
  }
}

function add(line: Line, calls: number, seconds: number): void {
  line.calls += Math.round(calls) || 0;
  line.inclusive += nanoseconds(seconds);
}

function addChild(parent: Line, child: Line): void {
  parent.childCalls += child.calls;
  parent.inChildren += child.inclusive;
}
