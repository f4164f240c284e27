import { memo, type Ref, useMemo, useState } from "react";
import { writeJson } from "../api/json";
import { draggedType } from "./canvas/Canvas";
import styles from "./Editor.module.css";
import type { Catalog } from "./model/catalog";
import type { Template } from "./model/edits";
import { searchShelf, shelfOf } from "./model/shelf";
import { NodeIcon } from "./NodeIcon";

interface Props {
  catalog: Catalog;
  isStored: boolean;
  ownName?: string;
  searchRef: Ref<HTMLInputElement>;
  onAdd: (template: Template, isByKey: boolean) => void;
}

const steps: Partial<Record<string, number>> = { ArrowDown: 1, ArrowUp: -1 };

export const Shelf = memo(function Shelf({ catalog, isStored, ownName, searchRef, onAdd }: Props) {
  const [search, setSearch] = useState("");
  const shelf = useMemo(() => shelfOf(catalog, isStored, isStored ? ownName : undefined), [catalog, isStored, ownName]);
  const found = searchShelf(shelf, search);
  const first = found[0]?.[1][0];
  const add = (template: Template, isByKey: boolean) => {
    setSearch("");
    onAdd(template, isByKey);
  };
  return (
    <section
      className={styles.shelf}
      aria-label="Shelf"
      // The items are one stop for Tab, and the arrows move among them.
      onKeyDown={(event) => {
        const step = steps[event.key];
        if (!step) return;
        event.preventDefault();
        const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, button")];
        stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
      }}
    >
      <input
        ref={searchRef}
        type="search"
        aria-label="Find a node"
        placeholder="Find a node ( / )"
        value={search}
        onChange={(event) => setSearch(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && search !== "" && first && add(first.template, true)}
      />
      <div className={styles.items}>
        {found.map(([heading, items]) => (
          <div key={heading} role="group" aria-label={heading}>
            <h2>{heading}</h2>
            {items.map((item) => (
              <button
                key={`${item.note} ${item.label}`}
                type="button"
                title={item.about}
                tabIndex={item === first ? 0 : -1}
                data-next={search !== "" && item === first}
                draggable
                onDragStart={(event) => event.dataTransfer.setData(draggedType, writeJson(item.template))}
                onClick={(event) => add(item.template, event.detail === 0)}
              >
                <NodeIcon {...item.template} />
                <span className="clip">{item.label}</span>
                {item.note && <small> {item.note}</small>}
              </button>
            ))}
          </div>
        ))}
        {!first && <p className="muted">Nothing matches.</p>}
      </div>
    </section>
  );
});
