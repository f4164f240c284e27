import { objectOf } from "../../api/json";
import { useStore } from "../../api/store";
import { PropertiesForm } from "../../forms/PropertiesForm";
import { TagsField } from "../../forms/TagsField";
import { valueOf } from "../../forms/values";
import { type Catalog, named } from "../model/catalog";
import { setHead } from "../model/edits";
import type { Session } from "../model/session";
import { HeadField } from "./HeadField";
import styles from "./Panel.module.css";

export function RuleSettings({ session, catalog, id }: { session: Session; catalog: Catalog; id?: string }) {
  const { head } = useStore(session).drawing;
  const set = (name: string, value: unknown) => session.edit((drawing) => setHead(drawing, name, value), name);
  return (
    <>
      <div className={styles.part}>
        <HeadField session={session} name="id" label="Id" hint="It cannot be changed once the flow is saved." fixed={id} />
        <HeadField session={session} name="name" label="Name" />
        <TagsField value={valueOf(head, "tags")} onChange={(tags) => set("tags", tags)} />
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
