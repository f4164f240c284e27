import { X } from "lucide-react";
import { type JsonObject, writeJson } from "../api/json";
import type { Column } from "../streams/columns";
import { IconButton } from "../ui/Button";
import { Fold } from "./Fold";
import styles from "./forms.module.css";
import { arrange } from "./layout";
import { PropertyField } from "./PropertyField";
import { keyOf, type Property, sameName, valueOf, withValue } from "./values";

interface Props {
  properties: readonly Property[];
  value: JsonObject;
  onChange: (value: JsonObject) => void;
  /** The columns to offer where one is named, or an expression is written. */
  fields?: readonly Column[];
  /** Properties that are edited elsewhere. They are kept, and not shown. */
  omit?: readonly string[];
  /** Values to offer, by property. */
  suggestions?: Record<string, readonly string[]>;
  /** Stands just below the properties that are always on show. */
  children?: React.ReactNode;
}

/** A form for what a connector or an operator declares. It changes only what the user does. */
export function PropertiesForm({ properties, value, onChange, fields, omit = [], suggestions = {}, children }: Props) {
  const isShown = (name: string) => !omit.some((omitted) => sameName(omitted, name));
  const { first, folded } = arrange(properties.filter(({ name }) => isShown(name)));
  const declared = new Set(properties.map(({ name }) => keyOf(value, name)));
  const others = Object.keys(value).filter((key) => !declared.has(key) && isShown(key));

  const grid = (some: Property[]) => (
    <div className={styles.grid}>
      {some.map((property) => (
        <PropertyField
          key={property.name}
          property={property}
          value={valueOf(value, property.name)}
          onChange={(next) => onChange(withValue(value, property.name, next))}
          fields={fields}
          suggestions={Object.hasOwn(suggestions, property.name) ? suggestions[property.name] : undefined}
        />
      ))}
    </div>
  );
  return (
    <div className={styles.form}>
      {first.length > 0 && grid(first)}
      {children}
      {folded.length + others.length > 0 && (
        <div className={styles.folds}>
          {folded.map(([title, some]) => (
            <Fold key={title} title={title} set={some.filter(({ name }) => keyOf(value, name) !== undefined).length}>
              {grid(some)}
            </Fold>
          ))}
          {others.length > 0 && (
            <Fold title="Other properties" set={others.length}>
              <div>
                <small className="muted">This form has no field for these. They are kept as they are.</small>
                {others.map((key) => (
                  <div key={key} className="row">
                    <code className="grow clip" title={writeJson(value[key])}>
                      {key}: <span className="muted">{writeJson(value[key])}</span>
                    </code>
                    <IconButton icon={X} label={`Remove ${key}`} onClick={() => onChange(withValue(value, key, undefined))} />
                  </div>
                ))}
              </div>
            </Fold>
          )}
        </div>
      )}
    </div>
  );
}
