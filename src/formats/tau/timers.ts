/**
 * A rank's regions and call paths as TAU's timers. They form one tree: the root, regions, frames of the stack, MPI
 * calls. Each node is a call-path timer, and all nodes of one name together are that name's flat timer.
 */
import type { Profile } from "../../model/profile.ts";
import { type Span, spansByRank } from "../by-rank.ts";
import type { RankView } from "../per-rank.ts";
import { frameTimer, mpiTimer, pathSeparator, regionTimer, rootTimer } from "./names.ts";

type Group = "TAU_DEFAULT" | "TAU_USER" | "TAU_UNWIND" | "MPI";

/** pprof reads lines of up to 64 KiB, and a character can take three bytes. */
const longestName = 20_000;

const nanoseconds = (seconds: number): number => Math.round(seconds * 1e9) || 0;

/** A line of the file. Its metrics are those of `rank`, and its times are whole nanoseconds, which add up exactly. */
export class Line {
  rank = -1;
  calls = 0;
  childCalls = 0;
  inChildren = 0;
  inclusive = 0;
  readonly name: string;
  private readonly groups: string;

  constructor(name: string, groups: string) {
    this.name = name;
    this.groups = groups;
  }

  add(calls: number, seconds: number): void {
    this.calls += Math.round(calls) || 0;
    this.inclusive += nanoseconds(seconds);
  }

  addChild(child: Line): void {
    this.childCalls += child.calls;
    this.inChildren += child.inclusive;
  }

  text(): string {
    const { name, calls, childCalls, inclusive } = this;
    const fitting = name.length > longestName ? `...${name.slice(-longestName)}` : name;
    const exclusive = Math.max(0, inclusive - this.inChildren);
    return `"${fitting}" ${calls} ${childCalls} ${exclusive / 1000} ${inclusive / 1000} 0 GROUP="${this.groups}" \n`;
  }
}

class Node extends Line {
  readonly parent: Node | null;
  readonly group: Group;
  readonly flat: Line;
  /** The same name is further out on the path, so its time is already in the flat timer. */
  readonly recursive: boolean;
  children: Map<string, Node> | undefined;

  constructor(parent: Node | null, flat: Line, group: Group) {
    super(parent ? parent.name + pathSeparator + flat.name : flat.name, `TAU_CALLPATH|${group}`);
    this.parent = parent;
    this.group = group;
    this.flat = flat;
    let outer = parent;
    while (outer && outer.flat !== flat) outer = outer.parent;
    this.recursive = outer !== null;
  }
}

export class TimerTree {
  private readonly profile: Profile;
  private readonly flats = new Map<string, Line>();
  private readonly root: Node;
  private readonly regionNodes: Node[] = [];
  private readonly pathNodes: readonly Node[];
  private readonly lifecycleNodes = new Set<Node>();
  private readonly functionLines: readonly Line[];
  private readonly regionsOf: (rank: number) => Span;
  private readonly pathsOf: (rank: number) => Span;
  /** The rank at hand, and its lines: each node after its parent. */
  private rank = -1;
  private nodes: Node[] = [];
  private flatLines: Line[] = [];

  constructor(profile: Profile) {
    this.profile = profile;
    this.root = new Node(null, this.flatOf(rootTimer, "TAU_DEFAULT"), "TAU_DEFAULT");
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
      const node = this.child(caller, names[path.function], "MPI");
      if (profile.functions[path.function].kind === "lifecycle") this.lifecycleNodes.add(node);
      return node;
    });
    this.regionsOf = spansByRank(profile.regions, profile.run.ranks);
    this.pathsOf = spansByRank(profile.pathRanks, profile.run.ranks);
  }

  /** The rank's lines, the root first. They are valid until the next call. */
  linesOf(view: RankView): Line[] {
    [this.rank, this.nodes, this.flatLines] = [view.rank, [], []];
    const root = this.visit(this.root);
    const { ranks, regions, pathRanks } = this.profile;
    const { rank } = view;
    // As in TAU, the root covers Init and Finalize too.
    const parts = [ranks.initSeconds[rank], ranks.wallSeconds[rank], ranks.finalizeSeconds[rank]];
    root.add(Number(view.recorded), 0);
    for (const seconds of parts) root.add(0, seconds);
    for (let { start: row, end } = this.regionsOf(rank); regions && row < end; row++) {
      this.visit(this.regionNodes[regions.region[row]]).add(regions.count[row], regions.seconds[row]);
    }
    for (let { start: row, end } = this.pathsOf(rank); pathRanks && row < end; row++) {
      const node = this.visit(this.pathNodes[pathRanks.path[row]]);
      node.add(pathRanks.count[row], pathRanks.seconds[row]);
      // A region's time leaves out Init and Finalize, but a TAU timer's includes them.
      for (let outer = this.lifecycleNodes.has(node) ? node.parent : null; outer; outer = outer.parent) {
        if (outer.group === "TAU_USER") outer.add(0, pathRanks.seconds[row]);
      }
    }
    this.addFunctions(view.calls, pathRanks === null);
    this.sumUpwards();
    return [...this.flatLines, ...this.nodes.slice(1)];
  }

  private addFunctions({ start, end }: Span, underRoot: boolean): void {
    const { calls } = this.profile;
    for (let row = start; row < end; row++) {
      const line = this.touch(this.functionLines[calls.function[row]], this.flatLines);
      line.add(calls.count[row], calls.seconds[row]);
      if (underRoot) this.root.addChild(line);
    }
  }

  private sumUpwards(): void {
    for (const node of this.nodes.toReversed()) {
      // A frame was never timed itself, so it stands for the calls below it.
      if (node.group === "TAU_UNWIND") node.calls = node.childCalls;
      node.inclusive ||= node.inChildren;
      node.parent?.addChild(node);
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
    const line = this.flats.get(name) ?? new Line(name, group);
    this.flats.set(name, line);
    return line;
  }

  private child(parent: Node, name: string, group: Group): Node {
    parent.children ??= new Map();
    const node = parent.children.get(name) ?? new Node(parent, this.flatOf(name, group), group);
    parent.children.set(name, node);
    return node;
  }
}
