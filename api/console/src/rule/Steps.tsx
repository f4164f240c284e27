import { Cog, LogIn, LogOut } from "lucide-react";
import type { Schemas } from "../api/client";
import { ConnectionBadge } from "../ui/Badge";
import { formatCount } from "../ui/format";
import { Section } from "../ui/Page";
import styles from "./Rule.module.css";

const icons = { source: <LogIn aria-label="Input" />, op: <Cog aria-label="Operator" />, sink: <LogOut aria-label="Output" /> };
const counters = { in: "In", out: "Out", failed: "Failed", waiting: "Waiting" } as const;

/** A statement's steps have the numbered names of eKuiper's topology, and two for each action that matter only if they fail. */
export function stepsToShow({ steps }: Schemas["RuleSteps"], rule?: Schemas["Rule"]): Schemas["Step"][] {
  if (!rule?.sql) return steps;
  return steps
    .filter(({ kind, name, failed }) => kind !== "op" || failed > 0 || !/_(transform|encode)$/.test(name))
    .map((step) => (step.kind === "op" ? { ...step, name: step.name.replace(/^\d+_/, "") } : step));
}

export function Steps({ steps }: { steps: Schemas["Step"][] }) {
  if (steps.length === 0) return null;
  return (
    <Section title="Steps" bare>
      <table className="table">
        <thead>
          <tr>
            <th className="rest">Step</th>
            {Object.values(counters).map((title) => (
              <th key={title} className="number">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {steps.map((step) => (
            <tr key={step.id}>
              <th scope="row" className={styles.step}>
                <div className="row">
                  {icons[step.kind]}
                  {step.name}
                  {step.link && step.link !== "connected" && <ConnectionBadge status={step.link} />}
                </div>
                <small>{step.problem ?? step.lastError}</small>
              </th>
              {(Object.keys(counters) as (keyof typeof counters)[]).map((counter) => (
                <td key={counter} className={step[counter] === 0 ? "number muted" : "number"}>
                  {formatCount(step[counter])}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}
