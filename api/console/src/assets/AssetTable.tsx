import { Pencil, Trash2 } from "lucide-react";
import { api, type Schemas } from "../api/client";
import { act } from "../api/useChange";
import { IconButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { formatTime } from "../ui/format";
import styles from "./assets.module.css";
import type { Model } from "./draft";
import { formatAge, shortValue } from "./values";

const mostColumns = 40;

async function remove(id: string) {
  if (await confirm({ title: `Delete the asset ${id}?`, text: "Its values will be lost.", verb: "Delete" }))
    await act(api.DELETE("/assets/{id}", { params: { path: { id } } }), `The asset ${id} is deleted.`);
}

interface Props {
  model: Model;
  assets: Schemas["Asset"][];
  /** When they were read. */
  now: number;
  onSet: (asset: Schemas["Asset"]) => void;
}

export function AssetTable({ model, assets, now, onSet }: Props) {
  const all = Object.entries(model.properties ?? {});
  const columns = all.slice(0, mostColumns);
  return (
    <table className="table">
      <thead>
        <tr>
          <th>Asset</th>
          {columns.map(([name, { unit, description }]) => (
            <th key={name} title={description}>
              {name}
              {unit && ` (${unit})`}
            </th>
          ))}
          <th className="rest">{all.length > columns.length && `and ${all.length - columns.length} more, under Set a value`}</th>
          <th className={styles.actions} aria-label="Actions" />
        </tr>
      </thead>
      <tbody>
        {assets.map((asset) => {
          const { id = "", description } = asset;
          const values = new Map(Object.entries(asset.properties ?? {}));
          return (
            <tr key={id}>
              <th scope="row" className={`clip ${styles.value}`} title={description}>
                {id} {description && <span className={styles.aside}>{description}</span>}
              </th>
              {columns.map(([name]) => {
                const { value, time } = values.get(name) ?? {};
                return (
                  <td key={name}>
                    {time ? (
                      <div className={styles.reading} title={`Set at ${formatTime(time)}`}>
                        <span className={`mono clip ${styles.value}`}>{shortValue(value)}</span>
                        <span className={styles.age}>{now > 0 && formatAge(now - time)}</span>
                      </div>
                    ) : (
                      <span className="muted clip">Not set</span>
                    )}
                  </td>
                );
              })}
              <td />
              <td className={styles.actions}>
                <IconButton
                  icon={Pencil}
                  label={`Set a value of ${id}`}
                  disabled={all.length === 0}
                  onClick={() => onSet(asset)}
                />
                <IconButton icon={Trash2} label={`Delete ${id}`} onClick={() => void remove(id)} />
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
