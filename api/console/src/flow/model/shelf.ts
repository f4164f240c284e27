import type { Schemas } from "../../api/client";
import type { JsonObject } from "../../api/json";
import { type Catalog, isSubflow, named } from "./catalog";
import type { Template } from "./edits";

export interface ShelfItem {
  label: string;
  /** Tells it from others of that label, as in "stream". */
  note: string;
  about: string;
  template: Template;
}

function ofType(type: string, { name, about, outputsFrom }: Schemas["Connector"]): ShelfItem {
  const props = outputsFrom ? { [outputsFrom]: [""] } : {};
  const suffix = type === "operator" || name === "input" || name === "output" ? "" : type === "source" ? "_in" : "_out";
  return { label: name, note: "", about, template: { name: name + suffix, type, nodeType: name, props } };
}

export function streamTemplate({ name, type }: Schemas["StreamDetails"], isTable = false): Template {
  const props: JsonObject = isTable ? { sourceName: name, sourceType: "table" } : { sourceName: name };
  return { name, type: "source", nodeType: type, props };
}

/** What can be added, by heading. A stored flow has ends of its own in place of streams and actions. */
export function shelfOf(catalog: Catalog, isStored: boolean, ownName?: string): [string, ShelfItem[]][] {
  const ready = (note: "stream" | "table") => (stream: Schemas["StreamDetails"]) => ({
    label: stream.name,
    note,
    about: `Reads the ${note} ${stream.name}.`,
    template: streamTemplate(stream, note === "table"),
  });
  const ends = (type: string, own: string, types: Schemas["Connector"][]) =>
    [named(catalog.nodes, own), named(types, "asset")].flatMap((end) => (end ? ofType(type, end) : []));
  const operators = (isAdvanced: boolean) =>
    catalog.operators.filter(({ shelf }) => (shelf === "advanced") === isAdvanced).map((type) => ofType("operator", type));
  const tables = catalog.tables.map(ready("table"));
  const sources = catalog.sources.filter(({ name }) => name !== "asset").map((type) => ofType("source", type));
  const subflows = [...catalog.flows]
    .filter(([name, flow]) => name !== ownName && isSubflow(flow))
    .map(([name]) => ({
      label: name,
      note: "sub-flow",
      about: `Runs the stored flow ${name}.`,
      template: { name, type: "operator", nodeType: "subflow", props: { flow: name } },
    }));
  return [
    [
      "Input",
      isStored
        ? [...ends("source", "input", catalog.sources), ...tables]
        : [...catalog.streams.map(ready("stream")), ...tables, ...sources],
    ],
    ["Transform", operators(false)],
    ["Output", isStored ? ends("sink", "output", catalog.sinks) : catalog.sinks.map((type) => ofType("sink", type))],
    ["Advanced", [...operators(true), ...subflows]],
  ];
}

/** Keeps the items that have all of some words in their names, or else anywhere. "file out" finds the output called file. */
export function searchShelf(shelf: [string, ShelfItem[]][], search: string): [string, ShelfItem[]][] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const keep = (textOf: (item: ShelfItem) => string) =>
    shelf.flatMap(([heading, items]): typeof shelf => {
      const found = items.filter((item) => words.every((word) => `${heading} ${textOf(item)}`.toLowerCase().includes(word)));
      return found.length > 0 ? [[heading, found]] : [];
    });
  const byName = keep(({ label, note }) => `${label} ${note}`);
  return byName.length > 0 ? byName : keep(({ label, about }) => `${label} ${about}`);
}
