import { useQuery } from "@tanstack/react-query";
import { Check } from "lucide-react";
import { streamsQuery, usageQuery } from "../api/queries";
import { paths } from "../paths";
import { LinkButton } from "../ui/Button";
import { Section } from "../ui/Page";
import styles from "./Overview.module.css";

/** The way from an empty daemon to a running rule. */
export function FirstSteps() {
  const stream = useQuery(streamsQuery).data?.[0]?.name;
  const usage = useQuery(usageQuery).data;
  return (
    <Section title="Get your first rule running">
      <ol className={styles.steps}>
        <li>
          <span data-tone={stream ? "good" : "info"}>{stream ? <Check aria-label="Done" /> : 1}</span>
          <h3>Say where the data comes from</h3>
          <p>
            A stream is a name for the messages on an MQTT topic, or from another source.
            {usage?.broker && (
              <>
                {" "}
                The broker is <code>{usage.broker}</code>, unless you choose another.
              </>
            )}
          </p>
          {stream ? (
            <LinkButton to={paths.stream(stream)}>See its messages</LinkButton>
          ) : (
            <LinkButton kind="primary" to={paths.newStream}>
              Create a stream
            </LinkButton>
          )}
        </li>
        <li>
          <span data-tone={stream ? "info" : "plain"}>2</span>
          <h3>Say what to do with it</h3>
          <p>
            Filter, calculate and summarise, and send the results to files or other systems. You can try it before you save it.
          </p>
          <div className="row wrap">
            <LinkButton kind={stream ? "primary" : undefined} to={paths.newFlow(stream)}>
              Draw a flow
            </LinkButton>
            <LinkButton to={paths.newSqlRule(stream)}>Write SQL</LinkButton>
          </div>
        </li>
        <li>
          <span data-tone="plain">3</span>
          <h3>Watch it run</h3>
          <p>
            This page will show each rule, with anything that is wrong at the top. Do you have rules in eKuiper? They work as they
            are.
          </p>
          <LinkButton to={paths.transfer}>Import rules</LinkButton>
        </li>
      </ol>
    </Section>
  );
}
