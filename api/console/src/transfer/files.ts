const downloadStartMs = 60_000;

export function saveFile(name: string, bytes: Blob) {
  const href = URL.createObjectURL(bytes);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), downloadStartMs);
}

/** JSON starts with a sign of ASCII, so UTF-16 shows also without its mark. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || second === 0) return "utf-16le";
  return (first === 0xfe && second === 0xff) || first === 0 ? "utf-16be" : "utf-8";
}

/** The text of a file in UTF-8 or UTF-16, without its byte order mark. Any other would garble names, and is refused. */
export async function readText(file: File): Promise<string> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not text in UTF-8 or UTF-16. If it is an export, save it again as UTF-8.`);
  }
}
