import { asText, listOf } from "../api/json";
import { Field } from "../ui/Field";
import { useTyped } from "./useTyped";
import { unlessEmpty } from "./values";

// As in a line of CSV, a tag that has a comma stands in quotes.
const showTag = (tag: string) => (/[,"]|^\s|\s$/.test(tag) ? `"${tag.replaceAll('"', '""')}"` : tag);

function readTags(text: string) {
  const tags = [...text.matchAll(/\s*"((?:[^"]|"")*)"\s*(?=,|$)|[^,]+/g)].map(
    ([bare, quoted]) => quoted?.replaceAll('""', '"') ?? bare.trim(),
  );
  return unlessEmpty([...new Set(tags)].filter(Boolean));
}

export function TagsField({ value, onChange }: { value: unknown; onChange: (tags: unknown) => void }) {
  const [text, setText] = useTyped(value, onChange, listOf(value).map(asText).map(showTag).join(", "), readTags);
  return (
    <Field label="Tags">
      {(control) => (
        <input {...control} placeholder="line1, ovens" value={text} onChange={(event) => setText(event.target.value)} />
      )}
    </Field>
  );
}
