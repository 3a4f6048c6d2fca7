/** Opens a page in the system's Firefox, which Playwright cannot drive, through Firefox's own protocol, Marionette. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { vi } from "vitest";
import { findExecutable, here } from "../../src/probe/discover/files.ts";
import { scratch } from "./mpi.ts";

/** Each message is its length in bytes, a colon, and JSON. */
async function* messagesOf(chunks: AsyncIterable<Buffer>) {
  let held = Buffer.alloc(0);
  for await (const chunk of chunks) {
    held = Buffer.concat([held, chunk]);
    const start = held.indexOf(":") + 1;
    if (start === 0 || held.length < start + Number.parseInt(held.toString(), 10)) continue;
    yield JSON.parse(held.toString("utf8", start));
    held = Buffer.alloc(0);
  }
}

/** Waits until the page has an element that matches `selector`, and gives what `script` then returns. */
export async function inFirefox(file: string, selector: string, script: string) {
  const profile = scratch();
  writeFileSync(join(profile, "user.js"), 'user_pref("marionette.port", 0);');
  const program = findExecutable("firefox-esr", here()) ?? "firefox";
  const browser = spawn(program, ["--headless", "--marionette", "--profile", profile], { stdio: "ignore" });
  const ended = once(browser, "exit");
  try {
    const port = await vi.waitUntil(
      () => Number(readFileSync(join(profile, "MarionetteActivePort"), { encoding: "utf8", flag: "a+" })),
      60_000,
    );
    const socket = connect(port, "127.0.0.1");
    const replies = messagesOf(socket);
    await replies.next();
    const ask = async (command: string, parameters: object) => {
      const text = JSON.stringify([0, 1, `WebDriver:${command}`, parameters]);
      socket.write(`${Buffer.byteLength(text)}:${text}`);
      const [, , error, result] = (await replies.next()).value;
      if (error) throw new Error(error.message);
      return result?.value;
    };
    await ask("NewSession", { timeouts: { implicit: 30_000 } });
    await ask("Navigate", { url: pathToFileURL(file).href });
    await ask("FindElement", { using: "css selector", value: selector });
    return await ask("ExecuteScript", { script, args: [] }).finally(() => socket.destroy());
  } finally {
    browser.kill();
    await ended;
  }
}
