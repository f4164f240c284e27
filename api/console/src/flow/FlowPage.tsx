import { useQuery } from "@tanstack/react-query";
import { Activity, CircleStop, Play, Save } from "lucide-react";
import { useMemo, useState } from "react";
import { Navigate, useParams, useSearchParams } from "react-router";
import { api, reply, type Schemas } from "../api/client";
import { writeJson } from "../api/json";
import { readRule, stepsQuery } from "../api/queries";
import { Store } from "../api/store";
import { useChange } from "../api/useChange";
import { useReplace } from "../api/useReplace";
import { valueOf } from "../forms/values";
import { paths } from "../paths";
import { stopRule } from "../rule/RunButton";
import { Badge } from "../ui/Badge";
import { Button, LinkButton } from "../ui/Button";
import { Page } from "../ui/Page";
import { toast } from "../ui/toast";
import type { Counts } from "./canvas/WireLine";
import { Editor } from "./Editor";
import type { Catalog } from "./model/catalog";
import { type Drawing, graphText, readDrawing, textOf, without, writeDrawing } from "./model/drawing";
import { addNode } from "./model/edits";
import { placeAll } from "./model/layout";
import { streamTemplate } from "./model/shelf";
import { Opening } from "./Opening";
import { RuleSettings } from "./panel/RuleSettings";
import { RuleState } from "./RuleState";
import { useChecked, useDraft } from "./useDraft";

const parent = { title: "Rules", to: paths.rules };

export function FlowPage() {
  const { id } = useParams();
  return (
    <Opening name={id} parent={parent} read={readRule}>
      {(catalog, rule) =>
        id && rule?.sql ? <Navigate to={paths.editSqlRule(id)} replace /> : <FlowEditor id={id} rule={rule} catalog={catalog} />
      }
    </Opening>
  );
}

function newFlow(catalog: Catalog, streamName: string | null): Drawing {
  const empty = readDrawing({ graph: { topo: { sources: [] } } });
  const stream = catalog.streams.find(({ name }) => name === streamName);
  return stream ? addNode(empty, streamTemplate(stream), { x: 0, y: 0 }) : empty;
}

const workOf = (drawing: Drawing) => graphText(drawing) + writeJson(valueOf(drawing.head, "options"));

function FlowEditor({ id, rule, catalog }: { id?: string; rule?: Schemas["Rule"]; catalog: Catalog }) {
  const [search] = useSearchParams();
  const { session, drawing, saved, setSaved, isUnsaved, leave } = useDraft(() =>
    rule ? placeAll(readDrawing(rule), catalog) : newFlow(catalog, search.get("stream")),
  );
  const [counts] = useState<Counts>(() => new Store(new Map()));
  // A new rule is checked without its id, so as not to be taken for a new version of another.
  const checked = useChecked(drawing, false, (flow, signal) =>
    api.POST("/rules/validate", { body: id === undefined ? without(flow, "id") : flow, signal }),
  );
  const isRunning = useQuery({
    ...stepsQuery(id ?? ""),
    enabled: id !== undefined,
    select: ({ status }) => status === "running",
  }).data;
  const differs = useMemo(
    () => isRunning && isUnsaved && workOf(drawing) !== workOf(saved),
    [isRunning, isUnsaved, drawing, saved],
  );

  const replace = useReplace("flow", rule, readRule);
  const save = useChange(async (andRun: boolean) => {
    const { drawing } = session.get();
    const name = id ?? textOf(valueOf(drawing.head, "id"));
    if (name === "") {
      session.choose([]);
      throw new Error("Give the flow an id.");
    }
    const params = { path: { id: name } };
    const isSaved = await replace(name, async (now) => {
      if (id === undefined) return api.POST("/rules", { body: { ...writeDrawing(drawing), triggered: andRun } });
      // Someone else may have stopped it since the last poll.
      const triggered =
        andRun || (now !== undefined && (await reply(api.GET("/rules/{id}/status", { params }))).status === "running");
      return api.PUT("/rules/{id}", { params, body: { ...writeDrawing(drawing), id, triggered } });
    });
    if (!isSaved) return;
    setSaved(drawing);
    toast(andRun ? `${name} is saved and started.` : `${name} is saved.`);
    if (id === undefined) await leave(paths.editFlow(name), { replace: true });
  });

  return (
    <Page
      bare
      title={id ?? "New flow"}
      parent={parent}
      beside={
        <>
          {id !== undefined && <RuleState id={id} saved={saved} catalog={catalog} counts={counts} />}
          {differs ? <Badge tone="warn">Differs from what runs</Badge> : isUnsaved && <Badge>Not saved</Badge>}
        </>
      }
      actions={
        <>
          {id !== undefined && (
            <LinkButton kind="quiet" icon={Activity} to={paths.rule(id)}>
              Rule’s page
            </LinkButton>
          )}
          <Button kind={differs ? "primary" : undefined} icon={Save} busy={save.isPending} onClick={() => save.mutate(false)}>
            Save
          </Button>
          <Button
            kind={isRunning ? undefined : "primary"}
            icon={isRunning ? CircleStop : Play}
            busy={save.isPending}
            onClick={() => (isRunning && id ? void stopRule(id) : save.mutate(true))}
          >
            {isRunning ? "Stop" : "Save and run"}
          </Button>
        </>
      }
    >
      <Editor
        session={session}
        catalog={catalog}
        checked={checked}
        counts={counts}
        save={{ error: save.error, dismiss: save.reset, start: () => save.isPending || save.mutate(false) }}
        name={id}
        settings={<RuleSettings session={session} catalog={catalog} id={id} />}
      />
    </Page>
  );
}
