import { api, type Schemas } from "../api/client";
import { queryClient } from "../api/queries";
import { useNamedConnections } from "../forms/useNamedConnections";
import { confKeysQuery } from "./queries";
import { type Named, SettingsDialog } from "./SettingsDialog";
import { defaultKey, useSettings } from "./sources";

interface Props {
  source: Schemas["Connector"];
  stored?: Named;
  onSaved?: (key: string) => void;
  onClose: () => void;
}

export function ConfKeyDialog({ source, stored, onSaved, onClose }: Props) {
  const type = source.name;
  const connectionSelector = useNamedConnections(source);
  const { keys } = useSettings(type);
  const inherited = stored?.name === defaultKey ? undefined : keys.get(defaultKey);
  const save = async ({ name, props }: Named) => {
    // The only call there is would replace them.
    if (!stored && Object.hasOwn(await queryClient.query(confKeysQuery(type)), name))
      throw new Error(`There are already ${type} settings named ${name}.`);
    await api.PUT("/metadata/sources/{type}/confKeys/{key}", { params: { path: { type, key: name } }, body: props });
    onSaved?.(name);
  };
  return (
    <SettingsDialog
      title={stored ? `Edit the ${type} settings ${stored.name}` : `New ${type} settings`}
      type={source}
      inherited={inherited}
      stored={stored}
      suggestions={{ connectionSelector }}
      save={save}
      onClose={onClose}
    >
      {!stored
        ? "A stream chooses these by their name."
        : stored.name === defaultKey
          ? `These are for every ${type} stream that chooses no others, and other settings inherit from them. Running streams follow at once.`
          : "Every stream that has chosen these follows at once."}
    </SettingsDialog>
  );
}
