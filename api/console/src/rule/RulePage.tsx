import { useQuery } from "@tanstack/react-query";
import { Pencil, Trash2 } from "lucide-react";
import { useNavigate, useParams } from "react-router";
import { api, type Schemas } from "../api/client";
import { ruleQuery, stepsQuery } from "../api/queries";
import { act } from "../api/useChange";
import { historyOf } from "../overview/rates";
import { paths } from "../paths";
import { Badge, StateBadge } from "../ui/Badge";
import { Button, LinkButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Loaded } from "../ui/Loaded";
import { Notice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { Drops } from "./Drops";
import { Files } from "./Files";
import { LiveRows } from "./LiveRows";
import { Plan } from "./Plan";
import { RunButton } from "./RunButton";
import { Steps, stepsToShow } from "./Steps";
import { Throughput, totalsOf } from "./Throughput";

export function RulePage() {
  const { id = "" } = useParams();
  return <Rule key={id} id={id} />;
}

/** A model's task is named model.task, and no other rule has a dot. */
const modelOf = (id: string) => (id.includes(".") ? id.split(".")[0] : undefined);

function Rule({ id }: { id: string }) {
  const model = modelOf(id);
  const rule = useQuery({ ...ruleQuery(id), enabled: !model }).data;
  const query = useQuery(stepsQuery(id));
  const now = query.data;
  const beside = now && (
    <>
      <StateBadge status={now.status} message={now.message} />
      {rule?.name !== id && <span className="muted clip">{rule?.name}</span>}
      {rule?.tags?.map((tag) => (
        <Badge key={tag}>{tag}</Badge>
      ))}
    </>
  );
  const actions = model ? (
    <LinkButton to={paths.model(model)}>Open its model</LinkButton>
  ) : (
    now && rule && <Commands id={id} rule={rule} now={now} />
  );
  return (
    <Page title={id} parent={{ title: "Rules", to: paths.rules }} beside={beside} actions={actions}>
      <Loaded query={query}>
        {(now) => (
          <>
            {now.message && now.status !== "stopped" && (
              <Notice tone={now.status === "running" ? "warn" : "bad"}>{now.message}</Notice>
            )}
            <Throughput now={now} rates={historyOf(id).record(query.dataUpdatedAt, totalsOf(now))} />
            <Drops drops={now.drops} />
            <LiveRows id={id} isRunning={now.status === "running"} steps={stepsToShow(now, rule)} />
            <div className="columns">
              <div className="stack">
                <Steps steps={stepsToShow(now, rule)} />
                <Files id={id} />
              </div>
              <Plan id={id} sql={rule?.sql} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Commands({ id, rule, now }: { id: string; rule: Schemas["Rule"]; now: Schemas["RuleSteps"] }) {
  const navigate = useNavigate();
  const remove = async () => {
    const text = "Its open windows and any results that wait for their targets go with it. The files that it wrote stay.";
    if (!(await confirm({ title: `Delete ${id}?`, text, verb: "Delete" }))) return;
    if (await act(api.DELETE("/rules/{id}", { params: { path: { id } } }), `${id} is deleted.`)) await navigate(paths.rules);
  };
  return (
    <>
      <Button kind="danger" icon={Trash2} onClick={() => void remove()}>
        Delete
      </Button>
      <RunButton id={id} status={now.status} />
      <LinkButton icon={Pencil} to={rule.graph ? paths.editFlow(id) : paths.editSqlRule(id)}>
        Edit
      </LinkButton>
    </>
  );
}
