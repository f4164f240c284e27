import { useQuery } from "@tanstack/react-query";
import { Plus, Radio } from "lucide-react";
import { Navigate, useParams, useSearchParams } from "react-router";
import { api, reply } from "../api/client";
import { forEditing, ruleToEditQuery } from "../api/queries";
import { valueOf } from "../forms/values";
import { paths } from "../paths";
import { LinkButton } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { firstRule } from "./draft";
import { RuleEditor } from "./RuleEditor";

const parent = { title: "Rules", to: paths.rules };

async function readNames() {
  const [streams, rules] = await Promise.all([reply(api.GET("/streams")), reply(api.GET("/rules"))]);
  return { streams, ids: new Set(rules.map(({ id }) => id)) };
}

export function NewRule() {
  const asked = useSearchParams()[0].get("stream");
  const query = useQuery({ queryKey: ["namesForNewRule"], queryFn: readNames, ...forEditing });
  const stream = query.data?.streams.find((name) => name === asked) ?? query.data?.streams[0];
  if (query.data && stream) return <RuleEditor start={firstRule(stream, query.data.ids)} takenIds={query.data.ids} />;
  const create = (
    <LinkButton kind="primary" icon={Plus} to={paths.newStream}>
      Create a stream
    </LinkButton>
  );
  return (
    <Page title="New SQL rule" parent={parent}>
      <Loaded query={query}>
        {() => (
          <Empty icon={Radio} title="First create a stream" actions={create}>
            A rule reads a stream, which says where the data comes from, such as an MQTT topic. There is none yet.
          </Empty>
        )}
      </Loaded>
    </Page>
  );
}

export function EditRule() {
  const { id = "" } = useParams();
  const query = useQuery(ruleToEditQuery(id));
  if (query.data && valueOf(query.data, "graph")) return <Navigate to={paths.editFlow(id)} replace />;
  if (query.data) return <RuleEditor key={id} start={query.data} storedId={id} />;
  return (
    <Page title={id} parent={parent}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}
