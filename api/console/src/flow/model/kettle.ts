const entities = new Map([
  ["lt", "<"],
  ["gt", ">"],
  ["amp", "&"],
  ["quot", '"'],
  ["apos", "'"],
]);

const unescape = (text: string) =>
  text.replace(/&(#x[\da-f]{1,5}|#\d{1,6}|\w+);/gi, (whole, name: string) =>
    name.startsWith("#") ? String.fromCodePoint(Number(`0${name.slice(1)}`)) : (entities.get(name) ?? whole),
  );

function decode(bytes: ArrayBuffer): string {
  const start = new TextDecoder("latin1").decode(bytes.slice(0, 200));
  const declared = /^<\?xml[^>]*encoding=["']([\w-]+)/.exec(start)?.[1];
  try {
    return new TextDecoder(start.startsWith("ÿþ") ? "utf-16le" : start.startsWith("þÿ") ? "utf-16be" : declared).decode(bytes);
  } catch {
    return new TextDecoder().decode(bytes);
  }
}

/** The parameters of a .ktr with their defaults, and the other variables that it uses. The page's policy allows no XML parser. */
export function parametersOf(bytes: ArrayBuffer): Map<string, string> {
  const text = decode(bytes);
  const found = new Map<string, string>();
  for (const [parameter] of text.matchAll(/<parameter>.*?<\/parameter>/gs)) {
    const name = /<name>([^<]+)/.exec(parameter)?.[1];
    if (name) found.set(unescape(name.trim()), unescape(/<default_value>([^<]*)/.exec(parameter)?.[1] ?? ""));
  }
  for (const [, name = ""] of unescape(text).matchAll(/\$\{([\w.-]+)\}/g)) if (!found.has(name)) found.set(name, "");
  return found;
}

export interface StepFault {
  line: string;
  step: string;
  reason: string;
}

/** A refusal has a line for each fault, such as `transformation.ktr:412: step "Score" (ScriptValueMod): not supported`. */
export function faultsIn(message: string): StepFault[] {
  return message.split("\n").map((text) => {
    const [, line = "", step = "", reason = text] =
      /^transformation\.ktr:(\d*):? ?(?:step (".*?" \(\w*\)): )?(.*)/.exec(text) ?? [];
    return { line, step, reason };
  });
}
