import { ArrowDown, ArrowUp, Plus, X } from "lucide-react";
import { useEffect, useRef } from "react";
import { isObject } from "../api/json";
import { Button, IconButton } from "../ui/Button";
import styles from "./forms.module.css";
import type { InputProps } from "./inputs";
import { useTyped } from "./useTyped";
import { ValueInput } from "./ValueInput";
import { itemOf, unlessEmpty } from "./values";

const anyInput = "input, select, textarea, [role=textbox]";

/** Lets a change of the rows say which of them takes the focus. The button to add comes after the last. */
function useRowFocus() {
  const rows = useRef<HTMLDivElement>(null);
  const wanted = useRef<{ index: number; selector: string }>(null);
  useEffect(() => {
    if (!wanted.current) return;
    const row = rows.current?.children[wanted.current.index];
    (row?.querySelector<HTMLElement>(wanted.current.selector) ?? row?.querySelector<HTMLElement>(`${anyInput}, button`))?.focus();
    wanted.current = null;
  });
  const focusRow = (index: number, selector = anyInput) => {
    wanted.current = { index, selector };
  };
  return [rows, focusRow] as const;
}

function AddButton({ label, onClick }: { label: string; onClick: () => void }) {
  return (
    <div>
      <Button icon={Plus} aria-label={`Add to ${label}`} onClick={onClick}>
        Add
      </Button>
    </div>
  );
}

export function ListInput({ property, label, value, onChange, fields, suggestions }: InputProps) {
  const items: unknown[] = Array.isArray(value) ? value : [];
  const item = itemOf(property);
  const isCard = item.type === "object";
  const blank = isCard ? {} : "";
  const [rows, focusRow] = useRowFocus();
  const move = (from: number, to: number) => {
    focusRow(to, `[data-move="${to - from}"]:enabled`);
    onChange(items.with(from, items[to]).with(to, items[from]));
  };
  return (
    <div ref={rows} className={styles.items}>
      {items.map((one, index) => {
        const name = `${label} ${index + 1}`;
        return (
          <div
            key={index}
            className={isCard ? styles.card : styles.item}
            role={isCard ? "group" : undefined}
            aria-label={isCard ? name : undefined}
          >
            <div className={styles.cell}>
              <ValueInput
                property={item}
                label={name}
                value={one}
                fields={fields}
                suggestions={suggestions}
                onChange={(next) => onChange(items.with(index, next === undefined ? blank : next))}
              />
            </div>
            <div className={styles.tools}>
              {items.length > 1 && (
                <IconButton
                  icon={ArrowUp}
                  label={`Move ${name} up`}
                  data-move="-1"
                  disabled={index === 0}
                  onClick={() => move(index, index - 1)}
                />
              )}
              {items.length > 1 && isCard && (
                <IconButton
                  icon={ArrowDown}
                  label={`Move ${name} down`}
                  data-move="1"
                  disabled={index === items.length - 1}
                  onClick={() => move(index, index + 1)}
                />
              )}
              <IconButton
                icon={X}
                label={`Remove ${name}`}
                onClick={() => {
                  focusRow(items.length - 1);
                  onChange(unlessEmpty(items.toSpliced(index, 1)));
                }}
              />
            </div>
          </div>
        );
      })}
      <AddButton
        label={label}
        onClick={() => {
          focusRow(items.length);
          onChange([...items, blank]);
        }}
      />
    </div>
  );
}

type Pair = [name: string, value: unknown];

/** Leaves out pairs that have no name yet. Of two with one name the first counts. */
function objectOf(pairs: Pair[]) {
  const named = new Map<string, unknown>();
  for (const [name, value] of pairs) if (name && !named.has(name)) named.set(name, value);
  return unlessEmpty(Object.fromEntries(named));
}

export function MapInput({ property, label, value, onChange, fields, suggestions }: InputProps) {
  const [pairs, setPairs] = useTyped<Pair[]>(value, onChange, isObject(value) ? Object.entries(value) : [], objectOf);
  const item = itemOf(property);
  const [rows, focusRow] = useRowFocus();
  return (
    <div ref={rows} className={styles.items}>
      {pairs.map(([name, one], index) => {
        const isRepeated = name !== "" && pairs.findIndex(([other]) => other === name) < index;
        return (
          <div key={index} className={styles.item}>
            <div className={styles.cell}>
              <input
                aria-label={`${label} name ${index + 1}`}
                aria-invalid={isRepeated}
                placeholder="Name"
                spellCheck={false}
                autoCapitalize="off"
                value={name}
                onChange={(event) => setPairs(pairs.with(index, [event.target.value, one]))}
              />
              {isRepeated && <small role="alert">This name is already above.</small>}
            </div>
            <div className={styles.cell}>
              <ValueInput
                property={item}
                label={`${label} value ${index + 1}`}
                value={one}
                fields={fields}
                suggestions={suggestions}
                onChange={(next) => setPairs(pairs.with(index, [name, next === undefined ? "" : next]))}
              />
            </div>
            <IconButton
              icon={X}
              label={`Remove ${label} ${index + 1}`}
              onClick={() => {
                focusRow(pairs.length - 1);
                setPairs(pairs.toSpliced(index, 1));
              }}
            />
          </div>
        );
      })}
      <AddButton
        label={label}
        onClick={() => {
          focusRow(pairs.length);
          setPairs([...pairs, ["", ""]]);
        }}
      />
    </div>
  );
}
