import { Annotation, Compartment, EditorState } from "@codemirror/state";
import { EditorView, placeholder as showPlaceholder } from "@codemirror/view";
import { type CSSProperties, type Ref, useId, useImperativeHandle, useLayoutEffect, useMemo, useRef } from "react";
import type { Column } from "../streams/columns";
import { useSettled } from "../ui/useSettled";
import styles from "./CodeEditor.module.css";
import { checkJson, type Fault, faultMark, setFault } from "./fault";
import { look } from "./look";
import { type Language, setup } from "./setup";

export interface EditorHandle {
  /** Puts a word at the cursor, and the focus after it. */
  insert: (word: string) => void;
}

interface Props {
  language: Language;
  value: string;
  onChange?: (value: string) => void;
  /** Its accessible name. */
  label: string;
  placeholder?: string;
  singleLine?: boolean;
  readOnly?: boolean;
  minLines?: number;
  /** Its message is shown below. Give `at` only if it was found in this very value. */
  fault?: Fault;
  /** Finds faults here in the page. JSON has its syntax checked unless this is given. */
  check?: (text: string) => Fault | undefined;
  fields?: readonly Column[];
  /** Called on Ctrl+Enter. */
  onRun?: () => void;
  ref?: Ref<EditorHandle>;
}

const fromOutside = Annotation.define<boolean>();
const basics = new Compartment();
const settings = new Compartment();

export function CodeEditor({ ref, ...props }: Props) {
  const { language, value, label, placeholder = "", singleLine = false, readOnly = false, minLines = singleLine ? 1 : 3 } = props;
  const { check = language === "json" ? checkJson : undefined } = props;
  const holder = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef(props);
  const messageId = useId();

  const settled = useSettled(value);
  const found = useMemo(() => check?.(settled), [check, settled]);
  const message = props.fault?.message ?? found?.message;
  const at = props.fault?.at ?? (settled === value ? found?.at : undefined);
  const isWrong = Boolean(message);

  useLayoutEffect(() => {
    latest.current = props;
  });

  useLayoutEffect(() => {
    const tell = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((one) => one.annotation(fromOutside))) latest.current.onChange?.(state.doc.toString());
    });
    const doc = latest.current.value;
    const made = new EditorView({
      parent: holder.current ?? undefined,
      doc,
      extensions: [basics.of([]), settings.of([]), look, faultMark, tell],
    });
    view.current = made;
    return () => made.destroy();
  }, []);

  useLayoutEffect(() => {
    const fields = () => latest.current.fields ?? [];
    view.current?.dispatch({ effects: basics.reconfigure(setup(language, singleLine, fields, () => latest.current.onRun?.())) });
  }, [language, singleLine]);

  useLayoutEffect(() => {
    const attributes = EditorView.contentAttributes.of({
      "aria-label": label,
      "aria-multiline": String(!singleLine),
      "aria-invalid": String(isWrong),
      "aria-describedby": messageId,
    });
    const extensions = [attributes, EditorState.readOnly.of(readOnly), placeholder ? showPlaceholder(placeholder) : []];
    view.current?.dispatch({ effects: settings.reconfigure(extensions) });
  }, [label, placeholder, singleLine, readOnly, isWrong, messageId]);

  useLayoutEffect(() => {
    const state = view.current?.state;
    if (!state || state.toText(value).eq(state.doc)) return;
    view.current?.dispatch({ changes: { from: 0, to: state.doc.length, insert: value }, annotations: fromOutside.of(true) });
  }, [value]);

  useLayoutEffect(() => view.current?.dispatch({ effects: setFault.of(at) }), [at]);

  useImperativeHandle(ref, () => ({ insert: (word) => view.current && insertWord(view.current, word) }), []);

  return (
    <div className={styles.editor} style={{ "--lines": minLines } as CSSProperties}>
      <div ref={holder} className={styles.frame} data-wrong={isWrong} data-read-only={readOnly} />
      {message && (
        <small id={messageId} role="alert">
          {message}
        </small>
      )}
    </div>
  );
}

function insertWord(view: EditorView, word: string) {
  const { state } = view;
  const { from, to } = state.selection.main;
  const lead = /[^\s(.[]/.test(state.sliceDoc(Math.max(0, from - 1), from)) ? " " : "";
  const tail = /[^\s),.\]]/.test(state.sliceDoc(to, to + 1)) ? " " : "";
  view.dispatch({ ...state.replaceSelection(lead + word + tail), scrollIntoView: true });
  view.focus();
}
