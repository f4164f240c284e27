import { useMutation } from "@tanstack/react-query";
import { Play, Square, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { api, reply } from "../api/client";
import { type JsonObject, writeJson, objectOf } from "../api/json";
import { SampleRows } from "../forms/SampleRows";
import { parseSamples } from "../forms/samples";
import { valueOf } from "../forms/values";
import { Button, IconButton } from "../ui/Button";
import { countOf } from "../ui/format";
import { ErrorNotice, Notice } from "../ui/Notice";
import { RowsTable } from "../ui/RowsTable";
import styles from "./Editor.module.css";
import type { Catalog } from "./model/catalog";
import { type Drawing, type DrawnNode } from "./model/drawing";
import { previewOf, standAlone } from "./model/preview";
import { errorWay, outputsOf, upstream } from "./model/wires";
import { ParamValues } from "./panel/Params";

interface Props {
  isOpen: boolean;
  drawing: Drawing;
  node: DrawnNode | undefined;
  catalog: Catalog;
  isStored: boolean;
  /** The id of the rule, once it is saved. */
  rule?: string;
  onRows: (id: string, rows: JsonObject[]) => void;
  onClose: () => void;
}

/** What the user has given to preview with. It outlasts the drawer, and the choice of a node. */
interface Feed {
  /** How long to listen to live rows, or 0 for the pasted ones. */
  seconds: number;
  /** By the id of their source. */
  pasted: ReadonlyMap<string, string>;
  params: JsonObject;
}

export function PreviewDrawer({ isOpen, node, ...props }: Props) {
  const [feed, setFeed] = useState<Feed>({ seconds: props.isStored ? 0 : 5, pasted: new Map(), params: {} });
  const drawer = useRef<HTMLElement>(null);
  useEffect(() => drawer.current?.focus(), [isOpen]);
  if (!isOpen) return null;
  return (
    <section ref={drawer} className={styles.drawer} aria-label="Preview" tabIndex={-1}>
      {node ? (
        <NodePreview key={node.id} {...props} node={node} feed={feed} onFeed={setFeed} />
      ) : (
        <header>
          <span className="grow muted">Choose a node to see its rows.</span>
          <IconButton icon={X} label="Close the preview" onClick={props.onClose} />
        </header>
      )}
    </section>
  );
}

type NodeProps = Omit<Props, "isOpen"> & { node: DrawnNode; feed: Feed; onFeed: (feed: Feed) => void };

function NodePreview({ drawing, node, catalog, isStored, rule, feed, onFeed, onRows, onClose }: NodeProps) {
  const outputs = outputsOf(node, catalog);
  const [wanted, setWanted] = useState(0);
  const way = outputs.some((output) => output.way === wanted) ? wanted : 0;
  const feeding = [...upstream(drawing, node)];
  const sources = feeding.filter(({ type }) => type === "source");
  const settings = writeJson([feeding.map(({ props }) => props), feed.seconds, [...feed.pasted], feed.params]);
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);

  const preview = useMutation({
    mutationFn: async (way: number) => {
      running.current?.abort();
      const { signal } = (running.current = new AbortController());
      const body = previewOf(isStored ? standAlone(drawing, node, feed.params) : drawing, node.name, way);
      // With the id, the daemon finds the secrets behind the masks.
      body.id = rule;
      if (feed.seconds > 0) body.timeout = `${feed.seconds}s`;
      else {
        const samples = sources.map((source) => ({ source, rows: parseSamples(feed.pasted.get(source.id) ?? "") }));
        const given = samples.filter(({ rows }) => rows.length > 0);
        if (given.length === 0) throw new Error(sources.length > 0 ? "Paste some rows first." : "No input leads to this node.");
        for (const { source, rows } of given) onRows(source.id, rows);
        body.samples = Object.fromEntries(given.map(({ source, rows }) => [source.name, rows]));
      }
      const result = await reply(api.POST("/rules/preview", { body, signal }));
      if (result.rows.length > 0 && way !== errorWay) onRows(node.id, result.rows);
      return { ...result, settings };
    },
  });
  const cancel = () => {
    running.current?.abort();
    preview.reset();
  };
  const { data, isPending } = preview;

  return (
    <>
      <header>
        <h2 className="clip">Rows of {node.name}</h2>
        {outputs.length > 1 && (
          <select
            aria-label="Output"
            value={way}
            onChange={(event) => {
              setWanted(Number(event.target.value));
              if (!preview.isIdle) preview.mutate(Number(event.target.value));
            }}
          >
            {outputs.map(({ way, label }) => (
              <option key={way} value={way}>
                {way === errorWay ? "failed rows" : label || "output"}
              </option>
            ))}
          </select>
        )}
        {!isStored && (
          <select
            aria-label="Rows from"
            value={feed.seconds}
            onChange={(event) => onFeed({ ...feed, seconds: Number(event.target.value) })}
          >
            <option value={5}>Live, for 5 s</option>
            <option value={60}>Live, for a minute</option>
            <option value={0}>Pasted rows</option>
          </select>
        )}
        <Button icon={isPending ? Square : Play} onClick={isPending ? cancel : () => preview.mutate(way)}>
          {isPending ? "Cancel" : "Show rows"}
        </Button>
        <span className="grow muted clip" role="status">
          {data && (data.settings === settings ? countOf(data.rows.length, "row") : "Changed since")}
        </span>
        <IconButton icon={X} label="Close the preview" onClick={onClose} />
      </header>
      <div className={styles.previewed}>
        {feed.seconds === 0 && (
          <div className={`stack ${styles.pasted}`}>
            {sources.map(({ id, name }) => (
              <div key={id} className="field">
                <small>Rows for {name}</small>
                <SampleRows
                  label={`Rows for ${name}`}
                  onRun={() => preview.mutate(way)}
                  text={feed.pasted.get(id) ?? ""}
                  onChange={(text) => onFeed({ ...feed, pasted: new Map(feed.pasted).set(id, text) })}
                />
              </div>
            ))}
            {isStored && (
              <ParamValues
                declared={objectOf(valueOf(drawing.head, "params"))}
                value={feed.params}
                onChange={(params) => onFeed({ ...feed, params })}
              />
            )}
          </div>
        )}
        <div className={styles.results}>
          <ErrorNotice lead="No preview" error={preview.error} />
          {preview.isIdle && <p className="muted">A preview runs the flow as far as this node, and writes nothing.</p>}
          {isPending && (
            <p className="muted">{feed.seconds > 0 ? `Waiting for 100 live rows, or for ${feed.seconds} s…` : "Running…"}</p>
          )}
          {data?.failures[0] && (
            <Notice tone="warn">
              {countOf(data.failures.length, "row")} failed on the way. The first: {data.failures[0].error}
            </Notice>
          )}
          {data?.rows.length === 0 && <p className="muted">No rows came out here.</p>}
          {data && data.rows.length > 0 && <RowsTable label="Previewed rows" rows={data.rows.map((value) => ({ value }))} />}
        </div>
      </div>
    </>
  );
}
