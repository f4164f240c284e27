import { useState } from "react";
import { isObject } from "../api/json";
import { ListInput, MapInput } from "./collections";
import styles from "./forms.module.css";
import { AnyInput, BooleanInput, ChoiceInput, type InputProps, NumberInput, SqlInput, TextInput } from "./inputs";
import { PropertiesForm } from "./PropertiesForm";
import { fits, unlessEmpty } from "./values";

/** The input that suits a declaration. A value of another shape is edited as JSON. */
export function ValueInput(props: InputProps) {
  // It stays JSON until the focus leaves, whatever shapes it passes through.
  const [isTypingJson, setTypingJson] = useState(false);
  if (fits(props.property, props.value) && !isTypingJson) return <DeclaredInput {...props} />;
  return (
    <div className={styles.cell} onFocus={() => setTypingJson(true)} onBlur={() => setTypingJson(false)}>
      <AnyInput {...props} />
    </div>
  );
}

function DeclaredInput(props: InputProps) {
  const { property, value, onChange, fields } = props;
  switch (property.type) {
    case "text":
      if (property.choices) return <ChoiceInput {...props} />;
      return property.syntax === "sql" ? <SqlInput {...props} /> : <TextInput {...props} />;
    case "boolean":
      return <BooleanInput {...props} />;
    case "list":
      return <ListInput {...props} />;
    case "object":
      if (!property.properties) return <MapInput {...props} />;
      return (
        <div className={styles.nested}>
          <PropertiesForm
            properties={property.properties}
            value={isObject(value) ? value : {}}
            onChange={(next) => onChange(unlessEmpty(next))}
            fields={fields}
          />
        </div>
      );
    case "any":
      return <AnyInput {...props} />;
    default:
      return <NumberInput {...props} />;
  }
}
