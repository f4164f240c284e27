import { useId, useState } from "react";
import { asText } from "../api/json";
import { CodeEditor } from "../editor/CodeEditor";
import type { Column } from "../streams/columns";
import styles from "./forms.module.css";
import { isLongText } from "./layout";
import { useTyped } from "./useTyped";
import { type Property, readAny, readEscaped, readNumber, sameName, showAny, showEscaped } from "./values";

export interface InputProps {
  property: Property;
  label: string;
  value: unknown;
  /** Undefined stands for an input that was emptied. */
  onChange: (value: unknown) => void;
  /** Ties it to a label and a hint on show. Without it, it carries its label itself. */
  control?: { id: string; "aria-describedby": string; "aria-required"?: boolean };
  fields?: readonly Column[];
  suggestions?: readonly string[];
}

const mask = "******";
const verbatim = { spellCheck: false, autoCapitalize: "off", autoComplete: "off" };
const naming = ({ control, label }: InputProps) => control ?? { "aria-label": label };
const textOf = (value: unknown) => asText(value ?? "");

export function ChoiceInput(props: InputProps) {
  const { choices = [], default: usual, required } = props.property;
  const given = textOf(props.value);
  const chosen = choices.find((choice) => sameName(choice, given)) ?? given;
  return (
    <select
      {...naming(props)}
      className={styles.choice}
      value={chosen}
      onChange={(event) => props.onChange(event.target.value || undefined)}
    >
      <option value="">{usual === undefined ? (required ? "Choose…" : "Not set") : `${asText(usual)} (default)`}</option>
      {[...new Set([...choices, chosen])].filter(Boolean).map((choice) => (
        <option key={choice}>{choice}</option>
      ))}
    </select>
  );
}

export function BooleanInput(props: InputProps) {
  const usual = props.property.default === true;
  return (
    <input
      {...naming(props)}
      type="checkbox"
      checked={typeof props.value === "boolean" ? props.value : usual}
      // Also the default is written, since without it an inherited value would hold.
      onChange={({ target }) => props.onChange(target.checked)}
    />
  );
}

export function SqlInput({ property, label, value, onChange, fields }: InputProps) {
  return (
    <CodeEditor
      language="sql"
      singleLine
      label={label}
      placeholder={textOf(property.default)}
      fields={fields}
      value={textOf(value)}
      onChange={(text) => onChange(text || undefined)}
    />
  );
}

/** A mask stands for the whole secret, so any edit replaces all of it. */
function withoutMask(text: string): string {
  const [, before = "", typed = "", after = ""] = /^(\*{0,6})(.*?)(\*{0,6})$/s.exec(text) ?? [];
  if (before + after === mask) return typed;
  return mask.startsWith(text) ? "" : text;
}

export function TextInput(props: InputProps) {
  const { property, value, onChange, fields } = props;
  const listId = useId();
  const isEscaped = /^(delimiter|lineEnding)$/i.test(property.name);
  const isMasked = value === mask;
  const [text, setText] = useTyped(
    value,
    onChange,
    isEscaped ? showEscaped(textOf(value)) : textOf(value),
    (typed) => (isEscaped ? readEscaped(typed) : typed) || undefined,
  );
  // An input would drop the line breaks, and a change of element the focus.
  const [hadLines, setHadLines] = useState(false);
  if (!hadLines && text.includes("\n")) setHadLines(true);

  const common = {
    ...naming(props),
    ...verbatim,
    value: text,
    placeholder: textOf(property.default),
    onChange: ({ target }: React.ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      setText(isMasked ? withoutMask(target.value) : target.value),
  };
  if (hadLines || isLongText(property)) return <textarea {...common} className={styles.lines} />;
  if (property.secret) return <input {...common} type="password" autoComplete="new-password" />;
  const columns = property.syntax === "column" ? fields?.map(({ path }) => path.replace(/^`([^`]*)`$/, "$1")) : undefined;
  const offered = [...new Set(props.suggestions ?? columns)];
  return (
    <>
      <input {...common} className={property.syntax && "mono"} list={offered.length > 0 ? listId : undefined} />
      <datalist id={listId}>
        {offered.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}

const examples: Partial<Record<Property["type"], string>> = { duration: "such as 30s or 1h", size: "such as 10MiB" };

export function NumberInput(props: InputProps) {
  const { type, default: usual } = props.property;
  const [text, setText] = useTyped(props.value, props.onChange, textOf(props.value), readNumber);
  const sound = type === "integer" ? /^\s*[+-]?\d*\s*$|\$/ : /^\s*[+-]?\d*\.?\d*(e[+-]?\d*)?\s*$|\$/i;
  const isWrong = !examples[type] && !sound.test(text);
  return (
    <>
      <input
        {...naming(props)}
        {...verbatim}
        aria-invalid={isWrong}
        value={text}
        placeholder={textOf(usual ?? examples[type])}
        onChange={(event) => setText(event.target.value)}
      />
      {isWrong && <small role="alert">{type === "integer" ? "This must be a whole number." : "This must be a number."}</small>}
    </>
  );
}

export function AnyInput(props: InputProps) {
  const [text, setText] = useTyped(props.value, props.onChange, props.value === "" ? "" : showAny(props.value), readAny);
  const isBroken = /^\s*(\[|\{(?!\{))/.test(text) && typeof props.value === "string";
  return (
    <>
      <textarea
        {...naming(props)}
        {...verbatim}
        className={styles.any}
        rows={1}
        value={text}
        placeholder={textOf(props.property.default ?? "Text, a number or JSON")}
        onChange={(event) => setText(event.target.value)}
      />
      {isBroken && <small role="status">This is not valid JSON, so it counts as text.</small>}
    </>
  );
}
