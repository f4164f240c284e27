import { useId, useState } from "react";
import { isObject } from "../api/json";
import { Fold } from "./Fold";
import styles from "./forms.module.css";
import type { InputProps } from "./inputs";
import { isWide, labelOf } from "./layout";
import { ValueInput } from "./ValueInput";
import { fits, sameName } from "./values";

/** A property's input, with its label, its real name and its documentation. */
export function PropertyField(props: Omit<InputProps, "label" | "control">) {
  const { property, value } = props;
  const id = useId();
  // The hint does not shrink again, which would move the next control from under a press.
  const [isHintWhole, setHintWhole] = useState(false);
  const label = labelOf(property.name);
  const isGroup = property.type === "list" || property.type === "object";
  const isCheckbox = property.type === "boolean" && fits(property, value);
  const control = { id, "aria-describedby": `${id}-hint`, "aria-required": property.required };
  const input = <ValueInput {...props} label={label} control={control} />;
  const hint = (
    <small id={`${id}-hint`} className={isHintWhole ? undefined : "clip"} title={property.doc} onClick={() => setHintWhole(true)}>
      {property.doc}
    </small>
  );

  if (property.type === "object" && property.properties && !property.required)
    return (
      <div className={styles.property} data-wide role="group" aria-label={label} title={property.name}>
        <Fold title={label} set={isObject(value) ? Object.keys(value).length : Number(value !== undefined)}>
          <div className={styles.property}>
            {hint}
            {input}
          </div>
        </Fold>
      </div>
    );
  return (
    <div
      className={styles.property}
      data-wide={isWide(property) || undefined}
      data-checkbox={isCheckbox || undefined}
      role={isGroup ? "group" : undefined}
      aria-label={isGroup ? label : undefined}
      onFocus={() => setHintWhole(true)}
    >
      <div className={styles.heading}>
        {isCheckbox && input}
        <label htmlFor={id} data-required={property.required}>
          {label}
        </label>
        {!sameName(label, property.name) && <code className="clip">{property.name}</code>}
      </div>
      {!isCheckbox && input}
      {property.doc && hint}
    </div>
  );
}
