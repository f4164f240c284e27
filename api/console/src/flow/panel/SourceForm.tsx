import type { Schemas } from "../../api/client";
import type { JsonObject } from "../../api/json";
import { PropertiesForm } from "../../forms/PropertiesForm";
import { type Property, valueOf } from "../../forms/values";
import { defaultKey, inheriting, useSettings } from "../../streams/sources";
import { textOf } from "../model/drawing";

interface Props {
  type: Schemas["Connector"];
  ofAnySource: readonly Property[];
  value: JsonObject;
  onChange: (value: JsonObject) => void;
}

/** The form of an input that describes its own stream. */
export function SourceForm({ type, ofAnySource, ...form }: Props) {
  const { keys } = useSettings(type.name);
  const chosen = keys.get(textOf(valueOf(form.value, "confKey")));
  const ofChosen = inheriting(type.properties, { ...chosen, ...form.value }, keys.get(defaultKey));
  const common = ofAnySource
    .filter(({ name }) => name !== "sourceName" && !type.properties.some((own) => own.name === name))
    .map((each) => {
      if (each.name === "datasource") return { ...each, doc: type.dataSource ?? each.doc };
      return each.name === "format" ? each : { ...each, group: "As a stream or a table" };
    });
  return (
    <PropertiesForm
      {...form}
      properties={[...common, ...inheriting(ofChosen, form.value, chosen)]}
      suggestions={{ confKey: [...keys.keys()] }}
    />
  );
}
