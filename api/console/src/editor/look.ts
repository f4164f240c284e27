import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--violet)", fontWeight: "600" },
  { tag: [tags.function(tags.variableName), tags.propertyName], color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--warn)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
]);

const leastHeight = "max(100%, var(--lines) * 20px + 8px)";

const theme = EditorView.theme({
  "&": { flex: "1 1 auto", minWidth: "0", minHeight: "0", fontSize: "12.5px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": {
    fontFamily: "var(--mono)",
    lineHeight: "20px",
    overflow: "auto",
    borderRadius: "var(--radius)",
    flex: "1 1 auto",
  },
  ".cm-content": {
    padding: "calc((var(--control) - 22px) / 2) 0",
    caretColor: "var(--text)",
    minHeight: leastHeight,
  },
  ".cm-line": { padding: "0 8px" },
  ".cm-placeholder": { color: "var(--muted)", opacity: "0.75" },
  ".cm-gutter": { minHeight: leastHeight },
  ".cm-gutters": { background: "var(--sunken)", color: "var(--muted)", borderColor: "var(--line)" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "28px", padding: "0 6px" },
  "&.cm-focused .cm-matchingBracket, .cm-snippetField": { background: "var(--accent-soft)" },
  ".cm-fault": {
    textDecoration: "underline wavy var(--bad)",
    textDecorationSkipInk: "none",
    textUnderlineOffset: "3px",
    background: "var(--bad-soft)",
  },
  ".cm-gap::after": { content: '"\\a0\\a0"' },
  ".cm-tooltip": {
    background: "var(--surface)",
    border: "1px solid var(--line-strong)",
    borderRadius: "var(--radius)",
    boxShadow: "var(--shadow)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": {
    fontFamily: "var(--mono)",
    maxHeight: "220px",
    maxWidth: "min(420px, 90vw)",
    padding: "3px",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "calc((var(--control) - 22px) / 2) 8px", borderRadius: "4px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": { background: "var(--accent-soft)", color: "var(--text)" },
  ".cm-completionMatchedText": { textDecoration: "none", fontWeight: "700", color: "var(--accent)" },
  ".cm-completionDetail": { color: "var(--muted)", fontStyle: "normal" },
  ".cm-tooltip.cm-completionInfo": { padding: "8px 10px", maxWidth: "320px", whiteSpace: "normal", overflowWrap: "anywhere" },
  ".cm-completionInfo > div": { display: "grid", gap: "4px" },
  ".cm-completionInfo p": { color: "var(--muted)" },
});

const nonce = EditorView.cspNonce.of(document.querySelector<HTMLElement>("meta[name=style-nonce]")?.nonce ?? "");

/** A view needs it from its start, which is when it makes its style sheet. */
export const look = [nonce, theme, syntaxHighlighting(colours)];
