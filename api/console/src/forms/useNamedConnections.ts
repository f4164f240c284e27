import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "../api/client";
import { connectionsQuery } from "../api/queries";

/** The ids that a connector's connectionSelector may have. */
export function useNamedConnections({ name, properties }: Schemas["Connector"]): string[] {
  const enabled = properties.some((property) => property.name === "connectionSelector");
  const { data = [] } = useQuery({ ...connectionsQuery, enabled });
  return data.filter(({ typ, isNamed }) => isNamed && typ === name).map(({ id }) => id);
}
