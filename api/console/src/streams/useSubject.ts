import { useMatch, useParams } from "react-router";
import type { Listed } from "./queries";

/** The stream or table that the address names. */
export function useSubject(): Listed {
  const { name = "" } = useParams();
  return { noun: useMatch("/tables/*") ? "table" : "stream", name };
}
