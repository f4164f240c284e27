import { Download, Play, Square } from "lucide-react";
import { type Ref, useImperativeHandle, useState } from "react";
import { useStreamTap } from "../api/tap";
import { SampleRows } from "../forms/SampleRows";
import { writeSamples } from "../forms/samples";
import { rowsOf } from "../streams/useStreamColumns";
import { Button } from "../ui/Button";
import { Section } from "../ui/Page";
import { Tabs } from "../ui/Tabs";
import type { Draft } from "./draft";
import { InputChoice } from "./InputChoice";
import { TrialResults } from "./TrialResults";
import type { Inputs } from "./useInputs";
import type { Pasted, useTrial } from "./useTrial";

const sources = ["Live rows", "Pasted rows"] as const;
const rowsTaken = 10;

interface Props {
  draft: Draft;
  inputs: Inputs;
  trial: ReturnType<typeof useTrial>;
  /** Gets the way to start a trial. */
  ref: Ref<() => void>;
}

export function TrialSection({ draft, inputs, trial: { outcome, run, stop }, ref }: Props) {
  const [source, setSource] = useState<(typeof sources)[number]>("Live rows");
  const [texts, setTexts] = useState<ReadonlyMap<string, string>>(new Map());
  const isLive = source === "Live rows";
  const pasted: Pasted = inputs.names.map((name) => [name, texts.get(name) ?? ""]);
  const start = () => void run(draft.sql, draft.options, isLive ? undefined : pasted);
  useImperativeHandle(ref, () => start);

  const { chosen } = inputs;
  const shown = outcome?.isLive === isLive ? outcome : undefined;
  const button = (
    <Button
      icon={shown?.isRunning ? Square : Play}
      title={shown?.isRunning ? undefined : "Ctrl+Enter"}
      onClick={shown?.isRunning ? stop : start}
    >
      {shown?.isRunning ? "Stop" : "Try"}
    </Button>
  );
  const tabs = (
    <Tabs
      label="Rows to try it on"
      tabs={sources}
      chosen={source}
      onChoose={(next) => {
        if (next !== source) stop();
        setSource(next);
      }}
    />
  );
  return (
    <Section title="Trial" beside={tabs} actions={button}>
      {!isLive && chosen && (
        <Samples
          key={chosen}
          stream={chosen}
          inputs={inputs}
          text={texts.get(chosen) ?? ""}
          onChange={(text) => setTexts(new Map(texts).set(chosen, text))}
          onRun={start}
        />
      )}
      {shown ? (
        <TrialResults outcome={shown} sql={draft.sql} />
      ) : (
        <p className="muted">Try the statement to see its results. Nothing is saved, and no action runs.</p>
      )}
    </Section>
  );
}

interface SamplesProps {
  stream: string;
  inputs: Inputs;
  text: string;
  onChange: (text: string) => void;
  onRun: () => void;
}

function Samples({ stream, inputs, ...editor }: SamplesProps) {
  // Until the stream has spoken, the tap that looks for its fields is enough.
  const fresh = rowsOf(useStreamTap(stream, inputs.rows.length > 0 && !inputs.isTable(stream)).arrivals);
  const latest = (fresh.length > 0 ? fresh : inputs.rows).slice(-rowsTaken);
  const take = () => editor.onChange([editor.text.trimEnd(), writeSamples(latest)].filter(Boolean).join("\n"));
  return (
    <>
      <SampleRows label={`Rows of ${stream}`} {...editor} />
      <div className="row wrap">
        <InputChoice label="Stream of the pasted rows" inputs={inputs} />
        <Button icon={Download} disabled={latest.length === 0} onClick={take}>
          Take the latest live rows
        </Button>
        {latest.length === 0 && <span className="muted">None has come yet.</span>}
      </div>
    </>
  );
}
