import { acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { bracketMatching } from "@codemirror/language";
import { type Extension, Prec } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import type { Column } from "../streams/columns";
import { completeSql } from "./completion";
import { dialect } from "./dialect";

export type Language = "sql" | "json" | "text";

const oneLine = [
  keymap.of([{ key: "Enter", run: () => true, shift: () => true }]),
  EditorView.clipboardInputFilter.of((text) => text.replace(/\s*[\r\n]\s*/g, " ")),
];

/** Left to itself, Chromium gives what is typed over coloured text an inline style, which the page's policy refuses. */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    // The view may not have heard of the latest selection yet.
    const range = getSelection()?.getRangeAt(0);
    if (inputType !== "insertText" || data === null || !range || range.collapsed || view.state.readOnly) return false;
    const from = view.posAtDOM(range.startContainer, range.startOffset);
    const to = view.posAtDOM(range.endContainer, range.endOffset);
    view.dispatch({ selection: { anchor: from, head: to } });
    const { state } = view;
    const insert = () => state.update(state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    if (!state.facet(EditorView.inputHandler).some((handle) => handle(view, from, to, data, insert))) view.dispatch(insert());
    return true;
  },
});

function sql(fields: () => readonly Column[], isExpression: boolean): Extension {
  return [
    dialect,
    closeBrackets(),
    autocompletion({ override: [completeSql(fields, isExpression)], icons: false, interactionDelay: 0 }),
    // Without a list on show, Tab goes on to the next control.
    Prec.highest(keymap.of([{ key: "Tab", run: acceptCompletion }])),
    keymap.of(closeBracketsKeymap),
  ];
}

export function setup(language: Language, singleLine: boolean, fields: () => readonly Column[], run: () => void): Extension {
  const runKey = {
    key: "Mod-Enter",
    run: () => {
      run();
      return true;
    },
  };
  return [
    language === "sql" ? sql(fields, singleLine) : language === "json" ? json() : [],
    singleLine ? oneLine : lineNumbers(),
    keymap.of([runKey, ...defaultKeymap, ...historyKeymap]),
    typeOverSelection,
    history(),
    bracketMatching(),
    EditorView.lineWrapping,
  ];
}
