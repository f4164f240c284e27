import { useQuery } from "@tanstack/react-query";
import { Component, Plus, Trash2 } from "lucide-react";
import { Link } from "react-router";
import { objectOf } from "../api/json";
import { api } from "../api/client";
import { flowsQuery } from "../api/queries";
import { act } from "../api/useChange";
import { valueOf } from "../forms/values";
import { paths } from "../paths";
import { IconButton, LinkButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { isAssetEnd, isSubflow } from "./model/catalog";
import { type Drawing, textOf } from "./model/drawing";
import { useStoredFlows } from "./useCatalog";

async function remove(name: string) {
  if (await confirm({ title: `Delete ${name}?`, text: "This cannot be undone. A flow that is in use stays.", verb: "Delete" }))
    await act(api.DELETE("/flows/{name}", { params: { path: { name } } }), `${name} is deleted.`);
}

function Row({ name, flow }: { name: string; flow?: Drawing }) {
  const head = flow?.head ?? {};
  return (
    <tr>
      <th scope="row" className="clip">
        <Link to={paths.subflow(name)}>{name}</Link>
      </th>
      <td className="clip">{flow && (isSubflow(flow) ? "Flows" : flow.nodes.some(isAssetEnd) ? "Tasks of assets" : "")}</td>
      <td className="number">{flow?.nodes.length}</td>
      <td className="mono clip">{Object.keys(objectOf(valueOf(head, "params"))).join(", ")}</td>
      <td className="rest muted">{textOf(valueOf(head, "description"))}</td>
      <td>
        <IconButton icon={Trash2} label={`Delete ${name}`} onClick={() => void remove(name)} />
      </td>
    </tr>
  );
}

export function SubflowList() {
  const flows = useStoredFlows();
  const create = (
    <LinkButton kind="primary" icon={Plus} to={paths.newSubflow}>
      New sub-flow
    </LinkButton>
  );
  const query = useQuery(flowsQuery);
  return (
    <Page title="Sub-flows" actions={query.data?.length !== 0 && create}>
      <Loaded query={query}>
        {(names) =>
          names.length === 0 ? (
            <Empty icon={Component} title="No sub-flows yet" actions={create}>
              Draw some steps once, and use them as one node in any flow, or as a task of a model’s assets.
            </Empty>
          ) : (
            <Section title="Stored flows" bare>
              <table className="table">
                <thead>
                  <tr>
                    <th>Name</th>
                    <th>For</th>
                    <th className="number">Nodes</th>
                    <th>Parameters</th>
                    <th>Description</th>
                    <th aria-label="Actions" />
                  </tr>
                </thead>
                <tbody>
                  {names.map((name) => (
                    <Row key={name} name={name} flow={flows.get(name)} />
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
