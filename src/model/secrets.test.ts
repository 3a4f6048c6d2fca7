import fc from "fast-check";
import { expect, it } from "vitest";
import { maskLine, maskWords } from "./secrets.ts";
import { shellLine } from "./text.ts";

// These are put together here so that no scanner of repositories takes them for real.
const tokens = ["ghp_", "hf_", "glpat-", "xoxb-", "sk-proj-", "github_pat_"].map((prefix) => prefix + "Zq7".repeat(8));

it.each([
  ["mpirun -x API_TOKEN=Zq7 -x OMP_NUM_THREADS=4 app", "mpirun -x API_TOKEN=*** -x OMP_NUM_THREADS=4 app"],
  ["mpiexec -genv DB_PASSWORD Zq7 -env N 4 app", "mpiexec -genv DB_PASSWORD *** -env N 4 app"],
  ["srun --export=ALL,A=b,HF_TOKEN=Zq7,C=d app", "srun --export=ALL,A=b,HF_TOKEN=***,C=d app"],
  ["srun --export PGPASSWORD=Zq7,Zq7,OMP_NUM_THREADS=4", "srun --export PGPASSWORD=***,OMP_NUM_THREADS=4"],
  ["app --password 123 -token -Zq7 --api-key=Zq7 -n 3", "app --password *** -token *** --api-key=*** -n 3"],
  ["app --accessKey Zq7 db.passwd=Zq7 --pass Zq7", "app --accessKey *** db.passwd=*** --pass ***"],
  ["env AWS_SECRET_ACCESS_KEY=/Zq7/Zq7 SECRET_KEY_BASE=Zq7", "env AWS_SECRET_ACCESS_KEY=*** SECRET_KEY_BASE=***"],
  ["app '--password=Zq7 Zq7;a=Zq7' x", "app '--password=***' x"],
  ["app postgres://u:Zq7/@Zq7@db/x https://Zq7@host/a", "app postgres://***@db/x https://***@host/a"],
  ["app --db=redis://:Zq7@db:1 me:Zq7@db", "app --db=redis://***@db:1 me:***@db"],
  ["app https://h/f?a=1&X-Amz-Signature=Zq7&sig=Zq7&b=2", "app https://h/f?a=1&X-Amz-Signature=***&sig=***&b=2"],
  ["app -H 'Authorization: Bearer Zq7' -H 'X-Api-Key: Zq7'", "app -H 'Authorization: ***' -H 'X-Api-Key: ***'"],
  ["app -H Authorization: Basic Zq7 -u me:Zq7", "app -H Authorization: *** *** -u ***"],
  ["app 'host=db password=Zq7 user=me' 'A=x;Pwd=Zq7;B=y'", "app 'host=db password=*** user=me' 'A=x;Pwd=***;B=y'"],
  [`app '{"token":"Zq7","n":3}'`, `app '{"token":"***","n":3}'`],
  ["sh -c 'TOKEN=Zq7 ./app --secret Zq7 -n 3'", "sh -c 'TOKEN=*** ./app --secret *** -n 3'"],
  ["bash -lc 'export KEY=Zq7;Zq7 && ./app'", "bash -lc 'export KEY=*** && ./app'"],
  ["ssh node 'app --token Zq7'", "ssh node 'app --token ***'"],
  [`app ${tokens.join(" ")} X=${tokens[0]}`, "app *** *** *** *** *** *** X=***"],
])("masks %s", (line, masked) => {
  expect(maskLine(line)).toBe(masked);
  expect(maskLine(masked)).toBe(masked);
});

it.each([
  [["sh", "-c", `sh -c "app --password 'Zq7 Zq7'"`]],
  [["sh", "-c", `PASSWORD="Zq7 Zq7" app; curl -H "Authorization: Bearer Zq7"`]],
  [["sh", "-c", "A=1;TOKEN=Zq7;app"]],
  [["app", `{"a": {"password": "Zq7 Zq7"}}`]],
  [["app", "--password", "Zq7'\"Zq7"]],
  [
    [
      "mpirun",
      "-x",
      "USE_AUTH_TOKEN=Zq7",
      "-x",
      "SMTPPASS=Zq7",
      "app",
      "--use_auth_token",
      "Zq7",
      "--use-auth-token=Zq7",
    ],
  ],
  [["app", `{"password" : "Zq7"}`, "password = Zq7", `{\\"token\\":\\"Zq7\\"}`]],
  [["python3", "-c", `import os; password = "Zq7 Zq7"; os.environ["HF_TOKEN"]="Zq7"`]],
  [["app", "--user", "me:12Zq7", "--secret-id", "Zq7", "--opts=--password Zq7"]],
  [["app", "--api-keys", "Zq7", "--passwords", "Zq7", "--tokens=Zq7,Zq7", `{"api_keys":["Zq7", "Zq7"],"n":1}`]],
])("leaves nothing of the secret in %j", (words) => {
  expect(maskWords(words).join(" ")).not.toContain("Zq7");
  expect(maskLine(shellLine(words))).not.toContain("Zq7");
});

it.each([
  "mpirun -x OMP_NUM_THREADS=4 -x API_TOKEN app -x TOKENIZERS_PARALLELISM=false : -n 2 auth in",
  "pw.x -in silicon.pw -nk 2",
  "app --keyframes 10 --max-tokens 512 --tokens 4096 --tokenizer gpt2 --sort-key time --pass 2 --bypass cache",
  "app --token-file t --key ./id.pem --credentials /home/me/c PWD=/scratch/me --no-password in --password --verbose",
  "app http://host:80/a@b?n=1 docker://ubuntu:22.04@sha256:ab me@host:/data --host a:4,b:4 -u 1000:1000",
  "app hf_calculation_of_the_water_dimer sk-learn-benchmark-on-two-nodes 'a b' \"it's\"",
  "sh -c 'app --token $TOKEN'",
  "app --use-token true --sort-keys time --multipass fast 'steps = 4'",
])("keeps %s", (line) => {
  expect(maskLine(line)).toBe(line);
});

it("takes any text", () => {
  const pieces = ["'", '"', "\\", " ", "=", ":", "token", "-c", "://", "@", "\n", "\u00a0"];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 30 }), (parts) => {
      expect(maskLine(`app ${parts.join("")}`)).toMatch(/^app /);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
