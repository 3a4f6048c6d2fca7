/** The first two keys of our JSON. The version rises only when the meaning of an existing key changes. */
export const jsonFormat = { format: "rankscope", version: 1 } as const;
