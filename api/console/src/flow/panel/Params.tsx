import type { JsonObject } from "../../api/json";
import { AnyInput, type InputProps } from "../../forms/inputs";
import { showAny } from "../../forms/values";
import { Field } from "../../ui/Field";

type Props = Pick<InputProps, "label" | "control" | "value" | "onChange"> & { placeholder: string };

/** A parameter has no type. What is JSON is taken as that, and anything else as text. */
export function ParamInput({ placeholder, value, ...input }: Props) {
  return <AnyInput {...input} property={{ name: "", doc: "", type: "any", default: placeholder }} value={value ?? undefined} />;
}

/** Unlike a property's, a parameter's name has a case. */
export const lessParam = (params: JsonObject, name: string) =>
  Object.fromEntries(Object.entries(params).filter(([key]) => key !== name));

/** The values for a stored flow's parameters. One that is not declared is shown too, so that it can be emptied. */
export function ParamValues({
  declared,
  value,
  onChange,
}: {
  declared: JsonObject;
  value: JsonObject;
  onChange: (value: JsonObject) => void;
}) {
  const [presets, given] = [new Map(Object.entries(declared)), new Map(Object.entries(value))];
  return [...new Set([...presets.keys(), ...given.keys()])].map((name) => (
    <Field key={name} label={name} error={presets.has(name) ? undefined : "The flow has no such parameter."}>
      {(control) => (
        <ParamInput
          label={name}
          control={control}
          placeholder={presets.get(name) === null ? "Required" : showAny(presets.get(name))}
          value={given.get(name)}
          onChange={(next) => onChange(next === undefined ? lessParam(value, name) : { ...value, [name]: next })}
        />
      )}
    </Field>
  ));
}
