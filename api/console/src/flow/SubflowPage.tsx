import { Save } from "lucide-react";
import { useParams } from "react-router";
import { api, type Schemas } from "../api/client";
import { readFlow } from "../api/queries";
import { useChange } from "../api/useChange";
import { useReplace } from "../api/useReplace";
import { valueOf } from "../forms/values";
import { paths } from "../paths";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Page } from "../ui/Page";
import { toast } from "../ui/toast";
import { Editor } from "./Editor";
import type { Catalog } from "./model/catalog";
import { readDrawing, textOf, writeDrawing } from "./model/drawing";
import { placeAll } from "./model/layout";
import { Opening } from "./Opening";
import { SubflowSettings } from "./panel/SubflowSettings";
import { useChecked, useDraft } from "./useDraft";

const parent = { title: "Sub-flows", to: paths.subflows };

const bareEnds = {
  graph: {
    nodes: {
      input: { type: "source", nodeType: "input", ui: { x: 0, y: 0 } },
      output: { type: "sink", nodeType: "output", ui: { x: 528, y: 0 } },
    },
  },
};

/** A new flow is checked under a name that none has, so as not to be taken for a new version of another. */
const draftName = `draft_${Math.random().toString(36).slice(2)}`;

export function SubflowPage() {
  const { name } = useParams();
  return (
    <Opening name={name} parent={parent} read={readFlow}>
      {(catalog, flow) => <SubflowEditor name={name} flow={flow} catalog={catalog} />}
    </Opening>
  );
}

function SubflowEditor({ name, flow, catalog }: { name?: string; flow?: Schemas["Flow"]; catalog: Catalog }) {
  const { session, drawing, setSaved, isUnsaved, leave } = useDraft(() => placeAll(readDrawing(flow ?? bareEnds), catalog));
  const checked = useChecked(drawing, true, (body, signal) => {
    const path = { name: name ?? draftName };
    return api.PUT("/flows/{name}", { params: { path, query: { dryRun: true } }, body: { ...body, ...path }, signal });
  });

  const replace = useReplace("sub-flow", flow, readFlow);
  const save = useChange(async () => {
    const { drawing } = session.get();
    const path = { name: name ?? textOf(valueOf(drawing.head, "name")) };
    if (path.name === "") {
      session.choose([]);
      throw new Error("Give the sub-flow a name.");
    }
    const body = { ...writeDrawing(drawing), ...path };
    const write = () =>
      name === undefined ? api.POST("/flows", { body }) : api.PUT("/flows/{name}", { params: { path }, body });
    if (!(await replace(path.name, write))) return;
    setSaved(drawing);
    toast(`${path.name} is saved.`);
    if (name === undefined) await leave(paths.subflow(path.name), { replace: true });
  });

  return (
    <Page
      bare
      title={name ?? "New sub-flow"}
      parent={parent}
      beside={isUnsaved && <Badge>Not saved</Badge>}
      actions={
        <Button kind="primary" icon={Save} busy={save.isPending} onClick={() => save.mutate()}>
          Save
        </Button>
      }
    >
      <Editor
        isStored
        session={session}
        catalog={catalog}
        checked={checked}
        save={{ error: save.error, dismiss: save.reset, start: () => save.isPending || save.mutate() }}
        name={name}
        settings={<SubflowSettings session={session} name={name} />}
      />
    </Page>
  );
}
