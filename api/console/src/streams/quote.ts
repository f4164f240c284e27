const plainName = /^[\p{L}_][\p{L}\p{Nd}\p{M}_]*$/u;
/** The words that mean something else where a name could stand. */
const keywords =
  /^(select|from|where|as|and|or|not|case|when|then|else|end|join|having|between|like|distinct|true|false|null|nil)$/i;

/** A name as SQL writes it. The dialect has no way to write one that has a backtick. */
export const sqlName = (name: string) => (plainName.test(name) && !keywords.test(name) ? name : `\`${name}\``);

const escapes: Partial<Record<string, string>> = { '"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** A text as SQL writes it. */
export const sqlText = (text: string) => `"${text.replace(/["\\\n\r\t]/g, (sign) => escapes[sign] ?? sign)}"`;
