import { spawn } from "node:child_process";
import { resolve } from "node:path";

/** Over SSH a browser would run on the login node, even where X is forwarded. */
function hasDesktop({ SSH_CONNECTION, DISPLAY, WAYLAND_DISPLAY }: NodeJS.ProcessEnv): boolean {
  return !SSH_CONNECTION && (process.platform === "darwin" || !!DISPLAY || !!WAYLAND_DISPLAY);
}

/** Opens a file with the desktop's own program for it, if there is a desktop. */
export function showOnDesktop(path: string): void {
  if (!hasDesktop(process.env)) return;
  const opener = spawn(process.platform === "darwin" ? "open" : "xdg-open", [resolve(path)], {
    detached: true,
    stdio: "ignore",
  });
  // The path has been printed, so a desktop without an opener loses nothing.
  opener.on("error", () => undefined).unref();
}
