import type { Schemas } from "../api/client";
import type { JsonObject } from "../api/json";
import type { Column } from "../streams/columns";
import { FileNames } from "./FileNames";
import { PropertiesForm } from "./PropertiesForm";
import { useNamedConnections } from "./useNamedConnections";
import { valueOf } from "./values";

interface Props {
  type: Schemas["Connector"];
  value: JsonObject;
  onChange: (value: JsonObject) => void;
  /** The rule's id. */
  rule?: string;
  /** Results that the action might get. */
  rows?: readonly JsonObject[];
  fields?: readonly Column[];
  omit?: readonly string[];
}

export function ActionForm({ type, rule, rows, ...form }: Props) {
  const connectionSelector = useNamedConnections(type);
  return (
    <PropertiesForm properties={type.properties} suggestions={{ connectionSelector }} {...form}>
      {type.name === "file" && Boolean(valueOf(form.value, "path")) && <FileNames props={form.value} rule={rule} rows={rows} />}
    </PropertiesForm>
  );
}
