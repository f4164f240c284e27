import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { NavigationType, useLocation, useNavigationType } from "react-router";
import { isRefusal } from "../api/client";
import { forEditing } from "../api/queries";
import { Loading } from "../ui/Loaded";
import { ErrorNotice } from "../ui/Notice";
import { Page } from "../ui/Page";
import type { Catalog } from "./model/catalog";
import { useCatalog } from "./useCatalog";

interface Props<T> {
  /** Of what is stored. A new flow has none. */
  name: string | undefined;
  parent: { title: string; to: string };
  read: (name: string) => Promise<T>;
  children: (catalog: Catalog, stored: T | undefined) => ReactNode;
}

/** Loads what an editor needs. Another address starts it afresh, but for the one that a new flow gets when it is saved. */
export function Opening<T>(props: Props<T>) {
  const { pathname } = useLocation();
  const isReplaced = useNavigationType() === NavigationType.Replace;
  const [visit, setVisit] = useState({ pathname, isNew: props.name === undefined, serial: 0 });
  if (visit.pathname === pathname) return <Visit key={visit.serial} {...props} />;
  const serial = visit.isNew && isReplaced ? visit.serial : visit.serial + 1;
  setVisit({ pathname, isNew: props.name === undefined, serial });
  return null;
}

function Visit<T>({ name, parent, read, children }: Props<T>) {
  const [opened] = useState(name);
  const { catalog, error } = useCatalog();
  const stored = useQuery({
    queryKey: ["flowToEdit", parent.to, opened],
    queryFn: () => read(opened ?? ""),
    enabled: opened !== undefined,
    ...forEditing,
  });
  if (catalog && (opened === undefined || stored.data)) return children(catalog, stored.data);
  const failure = stored.error ?? error;
  return (
    <Page title={name ?? "New flow"} parent={parent}>
      {isRefusal(failure) ? <ErrorNotice error={failure} /> : <Loading />}
    </Page>
  );
}
