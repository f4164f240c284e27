import { StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";
import { messageOf, type Schemas } from "../api/client";
import { parseJson } from "../api/json";

export interface Fault {
  message: string;
  at?: Schemas["Place"];
}

/** Stands where something is missing, and there is no text to underline. */
class Gap extends WidgetType {
  toDOM() {
    return Object.assign(document.createElement("span"), { className: "cm-fault cm-gap" });
  }
}

/** How many UTF-16 units the first code points of a text take. */
const unitsOf = (text: string, codePoints: number) =>
  Array.from(text.slice(0, 2 * codePoints))
    .slice(0, codePoints)
    .join("").length;

function underline(doc: Text, at: Schemas["Place"] | undefined): DecorationSet {
  if (!at || at.line < 1 || at.line > doc.lines) return Decoration.none;
  const line = doc.line(at.line);
  const from = line.from + unitsOf(line.text, at.column - 1);
  const to = from + unitsOf(doc.sliceString(from), at.length);
  const isBlank = doc.sliceString(from, to).trim() === "";
  return Decoration.set(
    isBlank
      ? Decoration.widget({ widget: new Gap(), side: 1 }).range(from)
      : Decoration.mark({ class: "cm-fault" }).range(from, to),
  );
}

export const setFault = StateEffect.define<Schemas["Place"] | undefined>();

/** The underline moves with its word, and goes when that is edited. */
export const faultMark = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { effects, changes, newDoc }) {
    for (const effect of effects) if (effect.is(setFault)) return underline(newDoc, effect.value);
    return marks.update({ filter: (from, to) => !changes.touchesRange(from, to) }).map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** Places what parseJson threw for the part of a text that starts at an offset. */
export function jsonFault(error: unknown, text: string, offset = 0): Required<Fault> {
  const [, reason = messageOf(error), position = "0"] = /^(.*) at position (\d+)$/s.exec(messageOf(error)) ?? [];
  const lines = text.slice(0, offset + Number(position)).split("\n");
  const at = { line: lines.length, column: Array.from(lines.at(-1) ?? "").length + 1, length: 1 };
  return { message: `Line ${at.line}, column ${at.column}: ${reason}`, at };
}

export function checkJson(text: string): Fault | undefined {
  try {
    if (text.trim()) parseJson(text);
    return undefined;
  } catch (error) {
    return jsonFault(error, text);
  }
}
