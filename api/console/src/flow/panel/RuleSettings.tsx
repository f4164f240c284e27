import { useState } from "react";
import { asText } from "../../api/json";
import { useStore } from "../../api/store";
import { PropertiesForm } from "../../forms/PropertiesForm";
import { valueOf } from "../../forms/values";
import { Field } from "../../ui/Field";
import { type Catalog, named } from "../model/catalog";
import { listOf, objectOf } from "../model/drawing";
import { setHead } from "../model/edits";
import type { Session } from "../model/session";
import { HeadField } from "./HeadField";
import styles from "./Panel.module.css";

export function RuleSettings({ session, catalog, id }: { session: Session; catalog: Catalog; id?: string }) {
  const { head } = useStore(session).drawing;
  const [tags, setTags] = useState(() => listOf(valueOf(head, "tags")).map(asText).join(", "));
  const set = (name: string, value: unknown) => session.edit((drawing) => setHead(drawing, name, value), name);
  const writeTags = (text: string) => {
    setTags(text);
    set(
      "tags",
      text
        .split(",")
        .map((tag) => tag.trim())
        .filter(Boolean),
    );
  };
  return (
    <>
      <div className={styles.part}>
        <HeadField session={session} name="id" label="Id" hint="It cannot be changed once the flow is saved." fixed={id} />
        <HeadField session={session} name="name" label="Name" />
        <Field label="Tags" hint="With commas between them.">
          {(control) => <input {...control} value={tags} onChange={(event) => writeTags(event.target.value)} />}
        </Field>
      </div>
      <div className={styles.part}>
        <h3>Options</h3>
        <PropertiesForm
          properties={named(catalog.nodes, "rule")?.properties ?? []}
          value={objectOf(valueOf(head, "options"))}
          onChange={(options) => set("options", options)}
        />
      </div>
    </>
  );
}
