import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useState } from "react";
import { api, reply } from "../api/client";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { Choice } from "./Choice";
import { saveFile } from "./files";
import styles from "./transfer.module.css";

async function download(secrets: boolean) {
  const bytes = await reply(api.GET("/data/export", { params: { query: { secrets } }, parseAs: "blob" }));
  // Sweden writes the local date as ISO 8601 does.
  saveFile(`runnel-${new Date().toLocaleDateString("sv")}${secrets ? "-with-secrets" : ""}.json`, bytes);
}

export function Export() {
  const [withSecrets, setWithSecrets] = useState(false);
  const exporting = useMutation({ mutationFn: download });
  return (
    <Section title="Export">
      <p>
        One file with all streams, tables, rules, sub-flows, models, assets, connections and source settings. It has no messages,
        and no values of assets.
      </p>
      <div className={styles.choices} role="radiogroup" aria-label="Secrets">
        <Choice group="secrets" label="Without secrets" isChosen={!withSecrets} onChoose={() => setWithSecrets(false)}>
          Passwords, tokens and keys are masked. If there are any, only this daemon can import the file.
        </Choice>
        <Choice group="secrets" label="With secrets" isChosen={withSecrets} onChoose={() => setWithSecrets(true)}>
          Anyone who has the file can read the passwords. Choose this for a backup, or for another daemon.
        </Choice>
      </div>
      <ErrorNotice lead="Not exported" error={exporting.error} />
      <div className="row">
        <Button icon={Download} busy={exporting.isPending} onClick={() => exporting.mutate(withSecrets)}>
          Download
        </Button>
      </div>
    </Section>
  );
}
