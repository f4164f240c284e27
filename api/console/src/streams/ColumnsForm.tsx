import { Plus, X } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../ui/Button";
import { columnTypes, type Draft } from "./statement";
import styles from "./streams.module.css";

type Columns = Draft["columns"];

export function ColumnsForm({ columns, onChange }: { columns: Columns; onChange: (columns: Columns) => void }) {
  const [hasAdded, setHasAdded] = useState(false);
  const add = () => {
    setHasAdded(true);
    onChange([...columns, { name: "", type: "FLOAT" }]);
  };
  return (
    <div className="field" role="group" aria-label="Columns">
      <span className={styles.label}>Columns</span>
      {columns.map((column, i) => (
        <div key={i} className="row">
          <input
            className="grow"
            aria-label={`Name of column ${i + 1}`}
            placeholder="Name"
            autoFocus={hasAdded}
            autoCapitalize="off"
            spellCheck={false}
            value={column.name}
            onChange={(e) => onChange(columns.with(i, { ...column, name: e.target.value }))}
          />
          <select
            aria-label={`Type of column ${i + 1}`}
            value={column.type}
            onChange={(e) => onChange(columns.with(i, { ...column, type: e.target.value }))}
          >
            {columnTypes.map((type) => (
              <option key={type}>{type}</option>
            ))}
          </select>
          <IconButton icon={X} label={`Remove column ${i + 1}`} onClick={() => onChange(columns.toSpliced(i, 1))} />
        </div>
      ))}
      <div className="row">
        <Button icon={Plus} onClick={add}>
          Add column
        </Button>
      </div>
      <small>
        Without any, every field of a message is kept. With some, only those are. Nested types are written in the SQL mode.
      </small>
    </div>
  );
}
