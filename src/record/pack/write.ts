/** Writes a packed run, a few blocks at a time. */
import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { Note } from "../../model/profile.ts";
import { checkpoint, type ReadOptions } from "../../model/progress.ts";
import { mask, maskWords } from "../../model/secrets.ts";
import { Catalog } from "../decode/catalog.ts";
import { SampleTypes } from "../decode/samples.ts";
import type { HostFile } from "../host/host-file.ts";
import { isHostFile, readHostFile, scanHosts } from "../host/scan.ts";
import { path } from "../layout/calls.ts";
import { text, textTopic } from "../layout/host.ts";
import { sampleRecord } from "../layout/samples.ts";
import type { FileEntry, Files } from "../storage/files.ts";
import { type Job, jobsFolder, type RunFolder } from "../storage/job.ts";
import { runRecordName, runRecordText } from "../storage/run-record.ts";
import { resolveFrames } from "../symbols/frames.ts";
import { notStoredKind } from "../symbols/resolve.ts";
import { symbolsName, symbolsText } from "../symbols/store.ts";
import { blockBytes, type Label, packBlock } from "./block.ts";
import { tarEnd, tarHeader, tarPadding } from "./tar.ts";

interface Member {
  readonly name: string;
  readonly bytes: number;
  slice(start: number, end: number): Buffer;
}

/** As many as Node has threads for zlib. */
const blocksAtOnce = 4;

function inMemory(name: string, data: Buffer): Member {
  return { name, bytes: data.length, slice: (start, end) => data.subarray(start, end) };
}

/** Overwrites the arguments of each process with their masked form, which has to fit into the same bytes. */
function withoutSecrets(file: HostFile): Buffer {
  for (const process of file.processes) {
    for (const ref of process.refs(text)) {
      if (file.u32(ref, text.at.topic) !== textTopic.command) continue;
      const bytes = file.tail(text, ref, text.at.bytes, file.u32(ref, text.at.length));
      const masked = maskWords(bytes.toString("latin1").split("\0")).join("\0");
      const fitting = masked.length > bytes.length ? masked.replaceAll(mask, "*") : masked;
      file.span(ref, text.at.length, 4).writeUInt32LE(bytes.fill(0).write(fitting, "latin1"));
    }
  }
  return file.bytes;
}

/** A host file is read in one go, as a running job may replace it at any moment. Traces only grow, and may be huge. */
function memberOf(files: Files, entry: FileEntry, name: string): Member {
  if (isHostFile(entry)) return inMemory(name, withoutSecrets(readHostFile(files, entry)));
  const slice = (start: number, end: number): Buffer => {
    const data = Buffer.alloc(end - start);
    files.read(entry.name, data, start);
    return data;
  };
  return { name, bytes: entry.bytes, slice };
}

async function allSymbols(job: Job, options: ReadOptions, notes: Note[]): Promise<Buffer> {
  const catalog = new Catalog();
  const samples = new SampleTypes(catalog);
  for await (const file of scanHosts(job.files, options)) {
    for (const process of file.processes) {
      for (const ref of process.refs(path)) catalog.pathId(file, ref);
      for (const ref of process.refs(sampleRecord)) samples.idOf(file, ref);
    }
  }
  const stacks = samples.all.map(({ stack }) => stack);
  const resolved = await resolveFrames(job, catalog, [...new Array(catalog.pathCount).keys()], options, stacks);
  // The pack holds the symbols even if the folder could not take them. Only a report knows whether debug information matters.
  notes.push(...resolved.notes.filter(({ kind }) => kind !== notStoredKind && kind !== "no-debug-info"));
  return Buffer.from(symbolsText(resolved.symbols));
}

async function* membersOf(run: RunFolder, options: ReadOptions, notes: Note[]): AsyncGenerator<Member> {
  // Of a script with several jobs, one packed alone must not pass for the whole command.
  const whole = run.jobs.length > 1 || run.jobs[0].alone;
  const launch = whole ? run.launch : { ...run.launch, command: null, exitStatus: null };
  yield inMemory(runRecordName, Buffer.from(runRecordText(launch ?? {})));
  for (const job of run.jobs) {
    const folder = `${jobsFolder}/${job.name}`;
    yield inMemory(`${folder}/${symbolsName}`, await allSymbols(job, options, notes));
    const entries = job.files.list().filter((entry) => entry.name !== symbolsName);
    for (const [index, entry] of entries.entries()) {
      await checkpoint(options, "Packing", index, entries.length);
      yield memberOf(job.files, entry, `${folder}/${entry.name}`);
    }
  }
}

function* blocksOf(member: Member, top: string): Generator<[Label, Buffer]> {
  for (let index = 0; index === 0 || index * blockBytes < member.bytes; index++) {
    const data = member.slice(index * blockBytes, Math.min(member.bytes, (index + 1) * blockBytes));
    const header = index === 0 ? tarHeader(`${top}/${member.name}`, member.bytes) : Buffer.alloc(0);
    const label = { name: member.name, index, skip: header.length, bytes: data.length };
    yield [label, Buffer.concat([header, data, tarPadding(data.length)])];
  }
}

/** `tar` unpacks it into a folder named `top`. Gives the notes on symbols that could not be resolved. */
export async function writePack(run: RunFolder, file: string, top: string, options: ReadOptions): Promise<Note[]> {
  const notes: Note[] = [];
  async function* packed(): AsyncGenerator<Buffer> {
    const pending: Promise<Buffer>[] = [];
    for await (const member of membersOf(run, options, notes)) {
      for (const [label, raw] of blocksOf(member, top)) {
        pending.push(packBlock(label, raw));
        yield* pending.splice(0, pending.length + 1 - blocksAtOnce);
      }
    }
    yield* [...pending, packBlock({ name: "", index: 0, skip: 0, bytes: 0 }, tarEnd)];
  }
  await pipeline(packed, createWriteStream(file), { signal: options.signal });
  return notes;
}
