/**
 * A scanner for what IPM and TAU call XML. A conforming parser refuses both: IPM escapes nothing, and TAU writes many
 * documents into one file with NULs between them. It knows no DTD, so no entity can expand or name another file.
 */

export interface Tag {
  /** With a leading slash for an end tag. */
  readonly name: string;
  readonly attributes: string;
  /** Up to the next tag, not yet decoded. */
  readonly text: string;
}

/** Every repeat is bounded, so that a failed match costs little and scanning stays linear. */
const tagPattern =
  /<(\/?\w{1,64})\b([^<>"]{0,256}(?:"[^"\n]{0,4096}"[^<>"]{0,256}){0,32})>(<!\[CDATA\[.{0,65536}?\]\]>|[^<]*)/gs;

export function* tagsOf(xml: string): Iterable<Tag> {
  for (const match of xml.matchAll(tagPattern)) yield { name: match[1], attributes: match[2], text: match[3] };
}

export function attributeOf({ attributes }: Tag, name: string): string | undefined {
  const key = `${name}="`;
  let at = attributes.indexOf(key);
  while (at > 0 && attributes.charCodeAt(at - 1) > 32) at = attributes.indexOf(key, at + 1);
  return at < 0 ? undefined : attributes.slice(at + key.length, attributes.indexOf('"', at + key.length));
}

const entities: Readonly<Record<string, string>> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** Text with XML's own five entities and character references resolved. Any other `&` stays as it is. */
export function decodeXml(text: string): string {
  if (text.startsWith("<![CDATA[")) return text.slice("<![CDATA[".length, -"]]>".length);
  return text.replace(/&(?:(amp|lt|gt|quot|apos)|#(\d{1,6}|x[\da-fA-F]{1,5}));/g, (_, entity, code) =>
    entity ? entities[entity] : String.fromCodePoint(Number(`0${code}`)),
  );
}

export function encodeXml(text: string): string {
  return text.replace(/[&<>"\p{Cc}]/gu, (character) => {
    const entity = Object.keys(entities).find((name) => entities[name] === character);
    if (entity) return `&${entity};`;
    // XML has no way to write the other control characters.
    return "\t\n\r".includes(character) ? `&#x${character.charCodeAt(0).toString(16)};` : "\ufffd";
  });
}
