import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "../api/client";
import { typesQuery } from "../api/queries";
import { act } from "../api/useChange";
import { Button, IconButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Section } from "../ui/Page";
import { ConnectionCells } from "./ConnectionCells";
import { type Named, SettingsDialog } from "./SettingsDialog";
import { addressIn } from "./sources";
import styles from "./streams.module.css";

async function remove(id: string) {
  const text = "Its settings will be lost, and whatever has chosen it will not start without it.";
  if (await confirm({ title: `Delete the connection ${id}?`, text, verb: "Delete" }))
    await act(api.DELETE("/connections/{id}", { params: { path: { id } } }), `The connection ${id} is deleted.`);
}

export function NamedConnections({ connections }: { connections: Schemas["Connection"][] }) {
  const types = useQuery(typesQuery("connections")).data ?? [];
  const [open, setOpen] = useState<{ typ: string; stored?: Named }>();
  const type = types.find(({ name }) => name === open?.typ);
  return (
    <Section
      title="Named connections"
      bare={connections.length > 0}
      actions={types.map(({ name }) => (
        <Button
          key={name}
          icon={Plus}
          aria-label={`New ${name} connection`}
          title={`New ${name} connection`}
          onClick={() => setOpen({ typ: name })}
        >
          {name}
        </Button>
      ))}
    >
      {connections.length === 0 ? (
        <p className="muted">None yet. A named connection says once how to reach a server, for streams and actions to choose.</p>
      ) : (
        <table className={`table ${styles.fixed}`}>
          <thead>
            <tr>
              <th className={styles.fifth}>Name</th>
              <th className={styles.short}>Type</th>
              <th className={styles.state}>State</th>
              <th>Server</th>
              <th className={`number ${styles.tiny}`}>Used by</th>
              <th className={styles.actions} aria-label="Actions" />
            </tr>
          </thead>
          <tbody>
            {connections.map((connection) => {
              const { id, typ, props, refCount } = connection;
              return (
                <tr key={id}>
                  <th scope="row" className="clip">
                    {id}
                  </th>
                  <ConnectionCells connection={connection} target={addressIn(props)} />
                  <td className="number">{refCount ?? 0}</td>
                  <td className={styles.actions}>
                    <IconButton
                      icon={Pencil}
                      label={`Edit ${id}`}
                      onClick={() => setOpen({ typ, stored: { name: id, props: props ?? {} } })}
                    />
                    <IconButton icon={Trash2} label={`Delete ${id}`} onClick={() => void remove(id)} />
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      )}
      {open && type && (
        <SettingsDialog
          title={open.stored ? `Edit the connection ${open.stored.name}` : `New ${type.name} connection`}
          type={type}
          stored={open.stored}
          save={({ name: id, props }) => {
            const body = { id, typ: type.name, props };
            return open.stored
              ? api.PUT("/connections/{id}", { params: { path: { id } }, body })
              : api.POST("/connections", { body });
          }}
          onClose={() => setOpen(undefined)}
        >
          It connects when it is saved, so its state shows whether the settings work. It cannot be changed while a running rule
          uses it.
        </SettingsDialog>
      )}
    </Section>
  );
}
