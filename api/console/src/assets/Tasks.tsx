import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { asText } from "../api/json";
import { paths } from "../paths";
import { StateBadge } from "../ui/Badge";
import { formatCount, formatTime } from "../ui/format";
import { Section } from "../ui/Page";
import styles from "./assets.module.css";
import type { Model, Task } from "./draft";

export function Tasks({ model, status }: { model: Model; status?: Schemas["ModelStatus"] }) {
  const tasks = Object.entries(model.tasks ?? {});
  const states = new Map(Object.entries(status?.tasks ?? {}));
  return (
    <Section title="Tasks" bare={tasks.length > 0}>
      {tasks.length === 0 ? (
        <p className="muted">None. Edit the model to add one, which works out some properties from others.</p>
      ) : (
        <table className="table">
          <thead>
            <tr>
              <th>Task</th>
              <th>State</th>
              <th>Sub-flow</th>
              <th className="rest">Bindings</th>
              <th className="number">Waiting</th>
              <th className="number">Values set</th>
              <th className="number">Errors</th>
            </tr>
          </thead>
          <tbody>
            {tasks.map(([name, task]) => (
              <TaskRow key={name} name={name} task={task} state={states.get(name)} />
            ))}
          </tbody>
        </table>
      )}
    </Section>
  );
}

const pairsOf = (bound?: object | null): [string, unknown][] => Object.entries(bound ?? {});

function TaskRow({ name, task, state }: { name: string; task: Task; state?: Schemas["ModelStatus"]["tasks"][string] }) {
  const bindings = [
    ...pairsOf(task.inputs).map(([param, property]) => `${asText(property)} → ${param}`),
    ...pairsOf(task.outputs).map(([param, property]) => `${param} → ${asText(property)}`),
    ...pairsOf(task.params).map(([param, value]) => `${param} = ${asText(value)}`),
  ];
  return (
    <>
      <tr>
        {" "}
        <th scope="row" className="clip">
          {state ? <Link to={paths.rule(state.rule)}>{name}</Link> : name}
        </th>
        <td>{state && <StateBadge status={state.status} message={state.message} />}</td>
        <td className="clip">
          <Link to={paths.subflow(task.flow)}>{task.flow}</Link>
        </td>
        <td className="mono">
          {bindings.map((line, i) => (
            <div key={i} className={`clip ${styles.value}`} title={line}>
              {line}
            </div>
          ))}
        </td>
        {[state?.lag, state?.outputs, state?.errors].map((count, i) => (
          <td key={i} className="number">
            {count !== undefined && formatCount(count)}
          </td>
        ))}
      </tr>
      {state && (state.message || state.lastError) && (
        <tr>
          <td colSpan={7} className={styles.fault}>
            {state.message && <div>{state.message}</div>}
            {state.lastError && (
              <div>
                <span className="muted">Last error, at {formatTime(state.lastErrorTime)}:</span> {state.lastError}
              </div>
            )}
          </td>
        </tr>
      )}
    </>
  );
}
