import { Pause, Radio } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { useRuleTap } from "../api/tap";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { countOf } from "../ui/format";
import { Section } from "../ui/Page";
import { RowsTable } from "../ui/RowsTable";
import { Tabs } from "../ui/Tabs";
import { RowsPlot } from "./RowsPlot";
import styles from "./Rule.module.css";

const views = ["Table", "Plot"] as const;
const mostInTable = 50;

export function LiveRows({ id, isRunning, steps }: { id: string; isRunning: boolean; steps: Schemas["Step"][] }) {
  const [chosen, setChosen] = useState<string>();
  const [view, setView] = useState<(typeof views)[number]>("Table");
  const [isPaused, setPaused] = useState(false);
  const step = steps.find(({ id }) => id === chosen) ?? steps.find(({ kind }) => kind === "sink");
  const { arrivals, missed, problem } = useRuleTap(id, step?.id, isRunning && !isPaused && step !== undefined);

  const actions = isRunning && (
    <>
      {missed > 0 && (
        <span className="muted" title="The rule handled them all.">
          A sample: {countOf(missed, "row")} not shown
        </span>
      )}
      <select aria-label="Step" value={step?.id} onChange={(e) => setChosen(e.target.value)}>
        {steps.map(({ id, name, kind }) => (
          <option key={id} value={id}>
            {kind === "sink" ? "To" : "From"} {name}
          </option>
        ))}
      </select>
      <Button icon={Pause} aria-pressed={isPaused} onClick={() => setPaused(!isPaused)}>
        Pause
      </Button>
    </>
  );
  const waiting = isRunning ? "Waiting for rows" : "The rule is not running";
  return (
    <Section
      title="Live rows"
      beside={<Tabs label="View" tabs={views} chosen={view} onChoose={setView} />}
      actions={actions}
      bare
    >
      <div className={styles.rows} tabIndex={0}>
        {arrivals.length === 0 ? (
          <Empty icon={Radio} title={isPaused ? "Paused" : waiting}>
            {isRunning && (problem ?? "They show here as they pass this step. Choose an earlier step to see what comes in.")}
          </Empty>
        ) : view === "Table" ? (
          <RowsTable label="Live rows" rows={arrivals.slice(-mostInTable).reverse()} />
        ) : (
          <RowsPlot arrivals={arrivals} />
        )}
      </div>
    </Section>
  );
}
