import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { asText, type JsonObject } from "../api/json";
import { act } from "../api/useChange";
import { Button, IconButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Section } from "../ui/Page";
import { Tabs } from "../ui/Tabs";
import { ConfKeyDialog } from "./ConfKeyDialog";
import type { Named } from "./SettingsDialog";
import { defaultKey, sourceTypesQuery, useSettings } from "./sources";
import styles from "./streams.module.css";

async function remove(type: string, key: string) {
  const text = "The streams that have chosen them go back to the default settings at once.";
  if (await confirm({ title: `Delete the settings ${key}?`, text, verb: "Delete" }))
    await act(
      api.DELETE("/metadata/sources/{type}/confKeys/{key}", { params: { path: { type, key } } }),
      `The settings ${key} are deleted.`,
    );
}

const summaryOf = (props: JsonObject) =>
  Object.entries(props)
    .map(([name, value]) => `${name}: ${asText(value)}`)
    .join(", ");

export function SourceSettings() {
  const types = (useQuery(sourceTypesQuery).data ?? []).filter(({ properties }) => properties.length > 0);
  const [type, setType] = useState("mqtt");
  const [open, setOpen] = useState<{ stored?: Named }>();
  const { keys, addressOf } = useSettings(type);
  const source = types.find(({ name }) => name === type);
  return (
    <Section
      title="Source settings"
      bare
      actions={
        <Button icon={Plus} onClick={() => setOpen({})}>
          New {type} settings
        </Button>
      }
    >
      <Tabs label="Source type" tabs={types.map(({ name }) => name)} chosen={type} onChoose={setType} />
      <table className={`table ${styles.fixed}`}>
        <thead>
          <tr>
            <th className={styles.fifth}>Name</th>
            <th className={styles.third}>Reads from</th>
            <th>Settings</th>
            <th className={styles.actions} aria-label="Actions" />
          </tr>
        </thead>
        <tbody>
          {[...keys].map(([name, props]) => (
            <tr key={name}>
              <th scope="row" className="clip">
                {name}
              </th>
              <td className="mono clip" title={addressOf(name)}>
                {addressOf(name)}
              </td>
              <td className="muted clip">{summaryOf(props) || "Nothing is set"}</td>
              <td className={styles.actions}>
                <IconButton icon={Pencil} label={`Edit ${name}`} onClick={() => setOpen({ stored: { name, props } })} />
                <IconButton
                  icon={Trash2}
                  label={`Delete ${name}`}
                  disabled={name === defaultKey}
                  onClick={() => void remove(type, name)}
                />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {open && source && <ConfKeyDialog source={source} stored={open.stored} onClose={() => setOpen(undefined)} />}
    </Section>
  );
}
