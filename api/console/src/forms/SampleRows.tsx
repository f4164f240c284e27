import { CodeEditor } from "../editor/CodeEditor";
import styles from "./forms.module.css";
import { checkSamples } from "./samples";

interface Props {
  /** Its accessible name. */
  label: string;
  text: string;
  onChange: (text: string) => void;
  onRun?: () => void;
}

/** Rows that the user types or pastes, for parseSamples. */
export function SampleRows({ text, ...rest }: Props) {
  return (
    <div className={styles.samples}>
      <CodeEditor
        language="json"
        value={text}
        check={checkSamples}
        minLines={4}
        placeholder='A row a line, as in {"temp": 21.5}, or an array'
        {...rest}
      />
    </div>
  );
}
