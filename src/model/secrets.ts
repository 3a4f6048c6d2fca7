/**
 * Replaces the tokens, passwords and other credentials in a command line with `***`. Every reader passes the commands
 * that it finds through here, so nothing that is printed, packed or exported needs to know about secrets.
 *
 * A secret is recognised by the name that it is given under, by its place in a URL, or by a well-known form:
 *
 *     mpirun -x HF_TOKEN=abc -x OMP_NUM_THREADS=4 app --password abc --max-tokens 512 postgres://me:abc@db/x
 *     mpirun -x HF_TOKEN=*** -x OMP_NUM_THREADS=4 app --password *** --max-tokens 512 postgres://***@db/x
 */
import { shellWord } from "./text.ts";

export const mask = "***";

/** Words of a name that always mean a secret, also at the end of a longer word, as in PGPASSWORD. */
const secretWord =
  /(passw(or)?d|passphrase|passcode|secret|token|credentials?|authorization|(api|access|secret|private|licen[cs]e|auth)key)$/;
/** Words that programs also use for other things, as in `--pass 2`. */
const doubtfulWord =
  /^(key|(ssh|db|pg|(my)?sql|smtp|mail|ftp|ldap|proxy|admin|root|user|key|store)?pass|pwd?|pin|o?auth|bearer|creds|cookie|jwt|pat|sas|sig|signature|secrets)$/;
/** A name that starts or ends with one of these words describes a secret or something else, and holds none. */
const harmlessFirstWord = /^(no|ask|max|min|num|eos|bos|pad|unk)$/;
const harmlessLastWord =
  /^(file|path|dir|stdin|env|len|length|size|limit|count|type|name|ids?|ur[il]|sock|timeout|mode|method)$/;

const harmlessKey = /^(sort|group|join|index|primary|foreign|partition|cache|label|public|pub)key$/;

/** Switches, references to variables, and paths of files. */
const harmlessValue =
  /^([01]?|true|false|yes|no|on|off|none|\$\{?[A-Z_]+\}?|(~|\.\.?|\$\{?\w+\}?|\/[a-z][a-z\d_.-]{2,})\/[\w./+-]*|[\w./-]+\.(json|ya?ml|txt|pem|key|crt|conf|cfg|ini))$/;
const smallNumber = /^-?\d{1,3}(\.\d+)?(e-?\d+)?$/;

const wellKnownTokens = [
  /(gh[pousr]|github_pat|hf|npm|dop_v1|[sr]k_(live|test)|wandb_v1)_(?=[a-z_]{0,255}[A-Z\d])\w{16,}/,
  /(gl(pat|rt|dt|cbt)|xox[a-z]|xapp|sk|pypi|nvapi)-(?=[a-z-]{0,255}[A-Z\d])[\w-]{16,}/,
  /(AKIA|ASIA)[A-Z\d]{16}\b|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|hv[sb]\.[\w-]{20,}/,
  /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*/,
].map(({ source }) => `(?<![\\w-])(?:${source})`);

/** Each match is a secret, whatever name it has. */
const secretForms = new RegExp(
  [
    ...wellKnownTokens,
    /(?<=\b[Bb]earer )[\w.~+/=-]+/.source,
    /(?<=hooks\.slack\.com\/services\/|discord\.com\/api\/webhooks\/)[\w/-]+/.source,
    // The user and password of a URL. A password may hold an unescaped / or @.
    /(?<=:\/\/)(?:[^\s/:@]{0,256}:(?!\d+\/)(?:(?!:\/\/)\S){0,1024}|[^\s/?]{1,1024})(?=@(?!sha256:))/.source,
    // The password in user:password@host.
    /(?<=(?:^|=)[\w.-]{1,64}:)[^\s/@]{1,256}(?=@(?!sha256:)[\w(])/.source,
  ].join("|"),
  "g",
);

function isSecret(name: string, value: string): boolean {
  // A plural is a list of secrets unless it is a count, and the ID of a secret is what Vault calls its password.
  const singular = /^\d+$/.test(value) ? name : name.replace(/(?<=word|token|key)s$|(?<=secret)[-_]?id$/i, "");
  const words = (singular.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase());
  const last = words.at(-1) ?? "";
  if (harmlessFirstWord.test(words[0] ?? "") || harmlessLastWord.test(last) || harmlessValue.test(value)) return false;
  const ending = words.slice(-2).join("");
  if (secretWord.test(ending) || harmlessKey.test(ending)) return secretWord.test(ending);
  return (doubtfulWord.test(last) || words.some((word) => secretWord.test(word))) && !smallNumber.test(value);
}

/** The value of a word that is one assignment may hold anything, but a list of variables goes on after a comma. */
const wholeValue = /[\s\S]*?(?=,[A-Z_][A-Z\d_]+=|$)/y;
const headerValue = /[^"'\n]*/y;
const innerValue =
  /(?<=\[\\?["'])[^\]]*?(?=\\?["']\])|(?<=")[^"]*|(?<=')[^']*|\S*?(?=[,;&][\w.-]{1,64}=|[;&"']?(\s|$)|["'][,}])/y;

/** Masks the values of `name=value` and `name: value` in one word: a variable, an option, a query, a header or JSON. */
function maskAssignments(word: string): string {
  const assignments =
    /(?<![\w.-])([\w.-]+)(?:\\?["']\]?)?( {1,32}= {0,32}(?!=)|=|(?<=["']) {1,32}: {0,32}|: ?)(?!\/\/|:)(?:\[?\\?["'])?/g;
  let [masked, copied] = ["", 0];
  for (let found = assignments.exec(word); found; found = assignments.exec(word)) {
    const [text, name, sign] = found;
    if (!isSecret(name, mask)) continue;
    const isWhole = found.index === 0 && text.endsWith("=");
    const pattern = isWhole ? wholeValue : text.endsWith(" ") && sign === ": " ? headerValue : innerValue;
    const start = assignments.lastIndex;
    pattern.lastIndex = start;
    const value = pattern.exec(word)?.[0] ?? "";
    assignments.lastIndex = start + value.length;
    if (!isSecret(name, value)) continue;
    masked += word.slice(copied, start) + mask;
    copied = start + value.length;
  }
  return masked + word.slice(copied);
}

/** Options whose one argument names a variable to pass on, so that the word after it is no value. */
const forwardingOption = /^(-x|-e|--export|-g?envlist|--preserve-env)$/;

/** As in `-in silicon.pw`, where the ending names a format and no password. */
const fileName = /\.[a-z]{2,3}$/;

/** Whether a word is the value of a secret that the words before it name: `--password v`, or `-genv NAME v`. */
function followsSecretName(words: readonly string[], index: number): boolean {
  // The name may begin the value of another option, as in `--opts=--password v`.
  const [word, name = "", before = ""] = [
    words[index],
    words[index - 1]?.replace(/^[\w-]+=(?=-)/, ""),
    words[index - 2],
  ];
  if (/^bearer$/i.test(name) || /authorization:$/i.test(before) || (before === "sshpass" && name === "-p")) return true;
  if (/^(-u|--(proxy-)?user)$/.test(name)) return /^[^:/]+:(?!\d*$)/.test(word);
  if (/^(--\w[\w-]*(=|$)|-\w$|[:;|&]+$)/.test(word) || !/^[\w.-]+:?$/.test(name)) return false;
  const takesPair = /^(-|set(env)?$)/.test(before) && !forwardingOption.test(before) && !fileName.test(name);
  return (takesPair || /^-|:$/.test(name)) && isSecret(name, word);
}

/** Masks a command given as its arguments. A word with spaces, such as the script of `sh -c`, is searched as a line. */
export function maskWords(words: readonly string[]): string[] {
  return words.map((word, index) => {
    if (followsSecretName(words, index)) return mask;
    const isScript = /^(-[a-z]{0,3}c|--wrap)$/.test(words[index - 1] ?? "") && /\s/.test(word);
    const masked = maskAssignments(isScript ? ` ${maskLine(word)}` : word).slice(isScript ? 1 : 0);
    return (/\s/.test(masked) && !isScript ? maskLine(masked) : masked).replace(secretForms, mask);
  });
}

const quotedPiece = /'([^']*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|\\(.)/gs;
const shellWords = new RegExp(`(?:[^\\s'"\\\\]+|${quotedPiece.source}|\\S)+`, "gs");

function unquoted(word: string): string {
  return word.replace(quotedPiece, (_, single, double, escaped) => single ?? escaped ?? double.replace(/\\(.)/g, "$1"));
}

/** Masks a command given as one line of a shell. Words without a secret keep their spelling. */
export function maskLine(line: string): string {
  const words = (line.match(shellWords) ?? []).map(unquoted);
  const masked = maskWords(words);
  let index = -1;
  return line.replace(shellWords, (spelled) => {
    index++;
    if (masked[index] === words[index]) return spelled;
    return spelled === words[index] ? masked[index] : shellWord(masked[index]);
  });
}
