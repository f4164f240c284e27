import { isObject, type JsonObject, parseJson, writeJson } from "../api/json";
import { type Fault, jsonFault } from "../editor/fault";

class SampleError extends Error {
  constructor(readonly fault: Fault) {
    super(fault.message);
  }
}

/** Cuts a text after each value at the top, wherever its lines end. */
function* pieces(text: string): Generator<[start: number, end: number]> {
  let [start, depth] = [0, 0];
  for (const { 0: mark, index } of text.matchAll(/"(?:[^"\\\n]|\\.)*"|[[\]{}]/g)) {
    if (mark === "{" || mark === "[") depth++;
    else if ((mark === "}" || mark === "]") && --depth <= 0) {
      yield [start, index + 1];
      [start, depth] = [index + 1 + Number(text[index + 1] === ","), 0];
    }
  }
  if (text.slice(start).trim()) yield [start, text.length];
}

/** Reads JSON objects, one after another or in arrays. */
export function parseSamples(pasted: string): JsonObject[] {
  // A file brings its byte order mark along, and a mail or a web page its no-break spaces.
  const text = pasted.replace(/("(?:[^"\\\n]|\\.)*")|[\ufeff\u00a0]/g, (_, quoted?: string) => quoted ?? " ");
  if (/^\s*[^\s[{]/.test(text))
    throw new SampleError({
      message: 'Write each row as JSON, such as {"temp": 21.5}. Cells of a spreadsheet and CSV are not read here.',
    });
  const values = [...pieces(text)].flatMap(([start, end]) => {
    try {
      return parseJson(text.slice(start, end));
    } catch (error) {
      throw new SampleError(jsonFault(error, text, start));
    }
  });
  if (values.every(isObject)) return values;
  throw new SampleError({
    message: `Row ${values.findIndex((value) => !isObject(value)) + 1} is not an object such as {"temp": 21.5}.`,
  });
}

export function checkSamples(text: string): Fault | undefined {
  try {
    parseSamples(text);
    return undefined;
  } catch (error) {
    if (error instanceof SampleError) return error.fault;
    throw error;
  }
}

export const writeSamples = (rows: readonly JsonObject[]) => rows.map((row) => writeJson(row)).join("\n");
