import { useQuery } from "@tanstack/react-query";
import { Boxes, Plus } from "lucide-react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { modelsQuery, pollMs } from "../api/queries";
import { paths } from "../paths";
import { Badge } from "../ui/Badge";
import { LinkButton } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { countOf, formatCount } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { modelQuery, modelStatusQuery } from "./queries";

/** Each model has a call of its own, so a long list asks less often. */
const callsPerPoll = 5;

const create = (
  <LinkButton kind="primary" icon={Plus} to={paths.newModel}>
    New model
  </LinkButton>
);

export function ModelList() {
  const models = useQuery(modelsQuery);
  return (
    <Page title="Assets" actions={Boolean(models.data?.length) && create}>
      <Loaded query={models}>
        {(names) =>
          names.length === 0 ? (
            <Empty icon={Boxes} title="No models yet" actions={create}>
              A model describes a kind of equipment, such as a boiler: its properties, and the tasks that work out some of them
              from others. Each real boiler is then an asset, which holds its latest values.
            </Empty>
          ) : (
            <Section title="Models" beside={<Badge>{names.length}</Badge>} bare>
              <table className="table">
                <thead>
                  <tr>
                    <th>Model</th>
                    <th className="number">Assets</th>
                    <th className="number">Properties</th>
                    <th>Tasks</th>
                    <th className="rest">Description</th>
                  </tr>
                </thead>
                <tbody>
                  {names.map((name) => (
                    <ModelRow key={name} name={name} everyMs={pollMs * Math.ceil(names.length / callsPerPoll)} />
                  ))}
                </tbody>
              </table>
            </Section>
          )
        }
      </Loaded>
    </Page>
  );
}

function ModelRow({ name, everyMs }: { name: string; everyMs: number }) {
  const model = useQuery(modelQuery(name)).data;
  const status = useQuery({ ...modelStatusQuery(name), refetchInterval: everyMs }).data;
  return (
    <tr>
      <th scope="row" className="clip">
        <Link to={paths.model(name)}>{name}</Link>
      </th>
      <td className="number">{status && formatCount(status.assets)}</td>
      <td className="number">{model && Object.keys(model.properties ?? {}).length}</td>
      <td>{status && <TaskHealth status={status} />}</td>
      <td className="muted">{model?.description}</td>
    </tr>
  );
}

function TaskHealth({ status }: { status: Schemas["ModelStatus"] }) {
  const tasks = Object.values(status.tasks);
  const failed = tasks.filter((task) => task.status !== "running").length;
  const heldUp = tasks.filter((task) => task.status === "running" && task.message).length;
  const running = tasks.length - failed - heldUp;
  const errors = tasks.reduce((sum, task) => sum + task.errors, 0);
  return (
    <div className="row">
      {tasks.length === 0 && <span className="muted">None</span>}
      {failed > 0 && <Badge tone="bad">{failed} failed</Badge>}
      {heldUp > 0 && <Badge tone="warn">{heldUp} held up</Badge>}
      {running > 0 && <Badge tone="good">{running} running</Badge>}
      {errors > 0 && <Badge tone="warn">{countOf(errors, "error")}</Badge>}
    </div>
  );
}
