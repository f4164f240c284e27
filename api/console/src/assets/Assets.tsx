import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Box, ChevronLeft, ChevronRight, Plus, SearchX } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { Badge } from "../ui/Badge";
import { Button, IconButton } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { formatCount } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import styles from "./assets.module.css";
import { AssetTable } from "./AssetTable";
import type { Model } from "./draft";
import { NewAssetDialog } from "./NewAssetDialog";
import { assetsQuery } from "./queries";
import { SetValueDialog } from "./SetValueDialog";
import { justBefore } from "./values";

const pageSize = 50;

export function Assets({ name, model, count }: { name: string; model: Model; count?: number }) {
  const [from, setFrom] = useState("");
  /** The last id of each page that was turned. */
  const [turned, setTurned] = useState<string[]>([]);
  const [isCreating, setCreating] = useState(false);
  const [toSet, setToSet] = useState<Schemas["Asset"]>();
  const after = turned.at(-1) ?? justBefore(from.trim());
  // One more than is shown tells whether there is a next page.
  const page = useQuery({ ...assetsQuery(name, after, pageSize + 1), placeholderData: keepPreviousData });
  const last = page.data && page.data.length > pageSize && !page.isPlaceholderData ? page.data[pageSize - 1]?.id : undefined;
  const hasPages = (count ?? 0) > pageSize || after !== "";
  const goTo = (id: string) => {
    setFrom(id);
    setTurned([]);
  };
  return (
    <Section
      title="Assets"
      className={styles.assets}
      bare
      beside={count !== undefined && <Badge>{formatCount(count)}</Badge>}
      actions={
        <>
          {hasPages && (
            <>
              <input
                type="search"
                aria-label="Go to id"
                placeholder="Go to id"
                autoCapitalize="off"
                value={from}
                onChange={(e) => goTo(e.target.value)}
              />
              <IconButton
                icon={ChevronLeft}
                label="Previous page"
                busy={turned.length === 0}
                onClick={() => setTurned(turned.slice(0, -1))}
              />
              <IconButton
                icon={ChevronRight}
                label="Next page"
                busy={!last}
                onClick={() => last && setTurned([...turned, last])}
              />
            </>
          )}
          <Button kind="primary" icon={Plus} onClick={() => setCreating(true)}>
            New asset
          </Button>
        </>
      }
    >
      <Loaded query={page}>
        {(assets) =>
          assets.length > 0 ? (
            <AssetTable model={model} assets={assets.slice(0, pageSize)} now={page.dataUpdatedAt} onSet={setToSet} />
          ) : after ? (
            <Empty icon={SearchX} title="No assets from here on" />
          ) : (
            <Empty icon={Box} title="No assets yet">
              Create one for each piece of equipment. A rule with the asset action then keeps its values up to date.
            </Empty>
          )
        }
      </Loaded>
      {isCreating && (
        <NewAssetDialog
          model={name}
          onCreated={(id) => (hasPages || count === pageSize) && goTo(id)}
          onClose={() => setCreating(false)}
        />
      )}
      {toSet && (
        <SetValueDialog asset={page.data?.find(({ id }) => id === toSet.id) ?? toSet} onClose={() => setToSet(undefined)} />
      )}
    </Section>
  );
}
