import { Component } from "lucide-react";
import { type JsonObject, objectOf } from "../../api/json";
import { ActionForm } from "../../forms/ActionForm";
import { PropertiesForm } from "../../forms/PropertiesForm";
import { valueOf, withValue } from "../../forms/values";
import { paths } from "../../paths";
import type { Column } from "../../streams/columns";
import { LinkButton } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { isAssetEnd, isSubflow, named, streamOf, subflowOf, typeOf } from "../model/catalog";
import { type DrawnNode, isKind, without } from "../model/drawing";
import { changeNode } from "../model/edits";
import { streamTemplate } from "../model/shelf";
import { upstream } from "../model/wires";
import { Cases } from "./Cases";
import type { Editing } from "./NodePanel";
import styles from "./Panel.module.css";
import { ParamValues } from "./Params";
import { SourceForm } from "./SourceForm";

interface Props extends Editing {
  isStored: boolean;
  rule?: string;
  rows: JsonObject[];
  fields: readonly Column[];
}

/** What the asset connector takes only as an end of a stored flow. */
const portProperties = ["param", "paramType"];

function Choice({
  label,
  value,
  names,
  onChange,
}: {
  label: string;
  value: string;
  names: string[];
  onChange: (name: string) => void;
}) {
  return (
    <Field label={label}>
      {(control) => (
        <select {...control} value={value} onChange={(event) => onChange(event.target.value)}>
          {[...new Set([...(names.includes(value) ? [] : [value]), ...names])].map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function NodeForm({ isStored, rule, rows, fields, ...editing }: Props) {
  const { session, drawing, node, catalog } = editing;
  const type = typeOf(node, catalog);
  const change = (changes: Partial<DrawnNode>, topic?: string) =>
    session.edit((now) => changeNode(now, node.id, () => changes), topic);
  const onChange = (props: JsonObject) => {
    const touched = Object.keys({ ...node.props, ...props }).filter((name) => props[name] !== node.props[name]);
    change({ props }, `${node.id} ${touched.join()}`);
  };
  const form = { value: node.props, onChange, fields };
  const ofAnySource = named(catalog.nodes, "source")?.properties ?? [];

  if (streamOf(node)) {
    const templates = [
      ...catalog.streams.map((stream) => streamTemplate(stream)),
      ...catalog.tables.map((table) => streamTemplate(table, true)),
    ];
    const choose = (wanted: string) => {
      const template = templates.find(({ name }) => name === wanted);
      if (template)
        change({ nodeType: template.nodeType, props: { ...without(node.props, "sourceName", "sourceType"), ...template.props } });
    };
    return (
      <>
        <Choice label="Stream or table" value={streamOf(node)} names={templates.map(({ name }) => name)} onChange={choose} />
        <PropertiesForm {...form} properties={ofAnySource.filter(({ name }) => name === "fields")} />
      </>
    );
  }
  if (isKind(node, "operator", "subflow")) {
    const flow = catalog.flows.get(subflowOf(node));
    const names = [...catalog.flows].filter(([, stored]) => isSubflow(stored)).map(([name]) => name);
    return (
      <>
        <Choice
          label="Sub-flow"
          value={subflowOf(node)}
          names={names}
          onChange={(name) => change({ props: withValue(node.props, "flow", name) })}
        />
        {flow && (
          <LinkButton className={`button ${styles.start ?? ""}`} icon={Component} to={paths.subflow(subflowOf(node))}>
            Open the sub-flow
          </LinkButton>
        )}
        <ParamValues
          declared={objectOf(flow && valueOf(flow.head, "params"))}
          value={objectOf(valueOf(node.props, "params"))}
          onChange={(params) => onChange(withValue(node.props, "params", params))}
        />
      </>
    );
  }
  if (!type) return null;
  if (isAssetEnd(node)) {
    const properties = type.properties.filter(({ name }) => portProperties.includes(name) === isStored);
    return <PropertiesForm {...form} properties={properties.map((each) => (isStored ? { ...each, required: true } : each))} />;
  }
  if (isKind(node, "source", "input") || isKind(node, "sink", "output")) return null;
  if (node.type === "sink") return <ActionForm {...form} type={type} rule={rule} rows={rows} />;
  if (node.type === "source") return <SourceForm {...form} type={type} ofAnySource={ofAnySource} />;
  const list = type.outputsFrom && Array.isArray(valueOf(node.props, type.outputsFrom) ?? []) ? type.outputsFrom : undefined;
  const sources = [...upstream(drawing, node)].filter((other) => other.type === "source").map(({ name }) => name);
  return (
    <>
      {list && <Cases {...editing} list={list} fields={fields} />}
      <PropertiesForm
        {...form}
        properties={type.properties}
        omit={["errorTo", list ?? ""]}
        suggestions={type.name === "join" ? { from: sources } : undefined}
      />
    </>
  );
}
