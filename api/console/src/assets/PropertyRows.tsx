import { Plus, X } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../ui/Button";
import { Section } from "../ui/Page";
import styles from "./assets.module.css";
import { newProperty, type PropertyDraft } from "./draft";
import { type PropertyType, typeNames } from "./values";

export function PropertyRows({
  properties,
  onChange,
}: {
  properties: PropertyDraft[];
  onChange: (properties: PropertyDraft[]) => void;
}) {
  const [hasAdded, setHasAdded] = useState(false);
  const add = () => {
    setHasAdded(true);
    onChange([...properties, newProperty()]);
  };
  return (
    <Section
      title="Properties"
      actions={
        <Button icon={Plus} onClick={add}>
          Add property
        </Button>
      }
    >
      {properties.length === 0 ? (
        <p className="muted">None. A property is a value that each asset has, such as a temperature.</p>
      ) : (
        <div className={styles.properties}>
          <div aria-hidden>
            <span>Name</span>
            <span>Type</span>
            <span>Unit</span>
            <span>Description</span>
          </div>
          {properties.map((property, i) => {
            const set = (changed: Partial<PropertyDraft>) => onChange(properties.with(i, { ...property, ...changed }));
            return (
              <div key={property.key} role="group" aria-label={`Property ${i + 1}`}>
                <input
                  aria-label="Name"
                  autoFocus={hasAdded}
                  value={property.name}
                  onChange={(e) => set({ name: e.target.value })}
                />
                <select aria-label="Type" value={property.type} onChange={(e) => set({ type: e.target.value as PropertyType })}>
                  {Object.entries(typeNames).map(([type, name]) => (
                    <option key={type} value={type}>
                      {name} ({type})
                    </option>
                  ))}
                </select>
                <input
                  aria-label="Unit"
                  value={property.unit ?? ""}
                  onChange={(e) => set({ unit: e.target.value || undefined })}
                />
                <input
                  aria-label="Description"
                  value={property.description ?? ""}
                  onChange={(e) => set({ description: e.target.value || undefined })}
                />
                <IconButton icon={X} label="Remove property" onClick={() => onChange(properties.toSpliced(i, 1))} />
              </div>
            );
          })}
        </div>
      )}
    </Section>
  );
}
