import { useStore } from "../../api/store";
import { valueOf } from "../../forms/values";
import { Field } from "../../ui/Field";
import { textOf } from "../model/drawing";
import { setHead } from "../model/edits";
import type { Session } from "../model/session";

interface Props {
  session: Session;
  name: string;
  label: string;
  hint?: string;
  /** Its value, once that can no longer change. */
  fixed?: string;
}

/** A text that stands beside the graph. */
export function HeadField({ session, name, label, hint, fixed }: Props) {
  const { head } = useStore(session).drawing;
  return (
    <Field label={label} hint={fixed === undefined && hint}>
      {(control) => (
        <input
          {...control}
          disabled={fixed !== undefined}
          spellCheck={false}
          value={fixed ?? textOf(valueOf(head, name))}
          onChange={({ target }) => session.edit((drawing) => setHead(drawing, name, target.value || undefined), name)}
        />
      )}
    </Field>
  );
}
