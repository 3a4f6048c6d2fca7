import { execFileSync } from "node:child_process";

/** End-to-end tests drive the built command, as users do. */
export default function setup() {
  execFileSync("npm", ["run", "--silent", "build"], { stdio: "inherit" });
}
