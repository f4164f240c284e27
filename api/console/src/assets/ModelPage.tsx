import { useQuery } from "@tanstack/react-query";
import { Pencil, Trash2 } from "lucide-react";
import { useNavigate, useParams } from "react-router";
import { api } from "../api/client";
import { act } from "../api/useChange";
import { paths } from "../paths";
import { Button, LinkButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { Assets } from "./Assets";
import { modelQuery, modelStatusQuery } from "./queries";
import { Tasks } from "./Tasks";

export function ModelPage() {
  const { name = "" } = useParams();
  const navigate = useNavigate();
  const stored = useQuery(modelQuery(name));
  const status = useQuery({ ...modelStatusQuery(name), enabled: stored.isSuccess }).data;
  const remove = async () => {
    const text = "Its properties and tasks will be lost. A model that still has assets cannot be deleted.";
    if (!(await confirm({ title: `Delete the model ${name}?`, text, verb: "Delete" }))) return;
    if (await act(api.DELETE("/models/{name}", { params: { path: { name } } }), `The model ${name} is deleted.`))
      await navigate(paths.models);
  };
  return (
    <Page
      title={name}
      parent={{ title: "Assets", to: paths.models }}
      actions={
        stored.data && (
          <>
            <Button kind="danger" icon={Trash2} onClick={() => void remove()}>
              Delete
            </Button>
            <LinkButton icon={Pencil} to={paths.editModel(name)}>
              Edit
            </LinkButton>
          </>
        )
      }
    >
      <Loaded query={stored}>
        {(model) => (
          <>
            {model.description && <p className="muted">{model.description}</p>}
            <Assets key={name} name={name} model={model} count={status?.assets} />
            <Tasks model={model} status={status} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
