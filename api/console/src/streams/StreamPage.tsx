import { useQuery } from "@tanstack/react-query";
import { Code, Pencil, Trash2, Workflow } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { useNavigate } from "react-router";
import { api, type Schemas } from "../api/client";
import { asText } from "../api/json";
import { useStreamTap } from "../api/tap";
import { act } from "../api/useChange";
import { CodeEditor } from "../editor/CodeEditor";
import { paths } from "../paths";
import { Badge } from "../ui/Badge";
import { Button, LinkButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Loaded } from "../ui/Loaded";
import { Notice } from "../ui/Notice";
import { Page, Section } from "../ui/Page";
import { Fields } from "./Fields";
import { Messages } from "./Messages";
import { definitionQuery, editPathOf, type Listed } from "./queries";
import { defaultKey } from "./sources";
import { defaultType } from "./statement";
import styles from "./streams.module.css";
import { rememberRows, rowsOf } from "./useStreamColumns";
import { useSubject } from "./useSubject";

/** A tap on one of these begins anew, so what it showed before would come twice. */
const readFromStart = ["file", "sql", "rows"];

export function StreamPage() {
  const { noun, name } = useSubject();
  const navigate = useNavigate();
  const definition = useQuery(definitionQuery(noun, name));
  const [round, setRound] = useState(0);
  const remove = async () => {
    const text = "Its definition will be lost, and stopped rules that read it will not start without it.";
    if (!(await confirm({ title: `Delete the ${noun} ${name}?`, text, verb: "Delete" }))) return;
    if (!(await act(api.DELETE(`/${noun}s/{name}`, { params: { path: { name } } }), `The ${noun} ${name} is deleted.`))) return;
    rememberRows(name);
    await navigate(paths.streams);
  };
  // A rule starts from a stream, and only joins a table.
  const start = noun === "stream" ? name : undefined;
  return (
    <Page
      title={name}
      parent={{ title: "Streams", to: paths.streams }}
      beside={noun === "table" && <Badge>Table</Badge>}
      actions={
        definition.data && (
          <>
            <Button kind="danger" icon={Trash2} onClick={() => void remove()}>
              Delete
            </Button>
            <LinkButton icon={Pencil} to={editPathOf(noun, name)}>
              Edit
            </LinkButton>
            <LinkButton icon={Workflow} to={paths.newFlow(start)}>
              New flow
            </LinkButton>
            <LinkButton kind="primary" icon={Code} to={paths.newSqlRule(start)}>
              New SQL rule
            </LinkButton>
          </>
        )
      }
    >
      <Loaded query={definition}>
        {(stream) => (
          <Body
            key={`${round} ${stream.Statement}`}
            onRestart={() => setRound(round + 1)}
            noun={noun}
            name={name}
            stream={stream}
          />
        )}
      </Loaded>
    </Page>
  );
}

function Body({
  noun,
  name,
  stream: { Options, Statement },
  onRestart,
}: Listed & { stream: Schemas["Stream"]; onRestart: () => void }) {
  const type = asText(Options.type).toLowerCase() || defaultType(noun);
  const hasMessages = noun === "stream" || asText(Options.kind).toLowerCase() !== "lookup";
  const [isPaused, setPaused] = useState(false);
  const tapped = useStreamTap(name, hasMessages && !isPaused, noun);
  const rows = useMemo(() => rowsOf(tapped.arrivals), [tapped.arrivals]);
  useEffect(() => {
    if (rows.length > 0) rememberRows(name, rows);
  }, [name, rows]);
  const source = { name, type, dataSource: asText(Options.datasource), confKey: asText(Options.confKey) || defaultKey };
  return (
    <div className={hasMessages ? styles.watch : "stack"}>
      {hasMessages ? (
        <Messages
          source={source}
          tapped={tapped}
          isPaused={isPaused}
          onPause={setPaused}
          onResume={readFromStart.includes(type) ? onRestart : () => setPaused(false)}
        />
      ) : (
        <Notice tone="info">
          This table has no messages to watch. A rule that joins it to a stream looks up the rows that it needs.
        </Notice>
      )}
      <div className="stack">
        <Fields noun={noun} name={name} rows={rows} hasMessages={hasMessages} />
        <Section title="Definition">
          <CodeEditor language="sql" label="Statement" value={Statement} readOnly />
        </Section>
      </div>
    </div>
  );
}
