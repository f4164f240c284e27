import type { Property } from "./values";

const labels = new Map(
  Object.entries({
    expr: "Expression",
    fn: "Function",
    qos: "QoS",
    clientid: "Client ID",
    dburl: "Database URL",
    oAuth: "OAuth",
    connectionSelector: "Named connection",
    confKey: "Source settings",
    datasource: "Data source",
    rootCaPath: "Authority's file",
    rootCARaw: "Authority's certificate",
    certificationPath: "Certificate file",
    certificationRaw: "Certificate",
    privateKeyPath: "Private key file",
    privateKeyRaw: "Private key",
    insecureSkipVerify: "Accept any certificate",
    requiredACKs: "Required acknowledgements",
    sendSingle: "Send rows one by one",
    sendNilField: "Keep null columns",
    sendMetaToSink: "Add metadata",
    sendError: "Send errors to the actions",
    isEventTime: "Use event time",
    isAgg: "Aggregates",
    hasHeader: "Header line",
    debugResp: "Log responses",
    rowkindField: "Row kind field",
    internalSqlQueryCfg: "Read a table",
    templateSqlQueryCfg: "Read by a query",
    desc: "Descending",
  }).map(([name, label]) => [name.toLowerCase(), label]),
);

/** A property's name in words. */
export function labelOf(name: string): string {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase()
    .replace(/\b(url|tls|sql|id|sasl|ttl)\b/g, (word) => word.toUpperCase());
  return labels.get(name.toLowerCase()) ?? words.charAt(0).toUpperCase() + words.slice(1);
}

/** A form with no more than this many properties of its own folds none of them away. */
const fewProperties = 7;
const mostUsed = new Set(
  (
    "path fileType rollingInterval maxFiles follow server username password connectionSelector qos url method bodyType " +
    "table key groupID startFrom stream streamName datasource confKey format internalSqlQueryCfg templateSqlQueryCfg"
  )
    .toLowerCase()
    .split(" "),
);

/** Parts the properties into those that are always on show, and those under each heading. */
export function arrange(properties: readonly Property[]): { first: Property[]; folded: [string, Property[]][] } {
  const own = properties.filter(({ group }) => !group);
  const isTail = ({ name }: Property) => own.length > fewProperties && !mostUsed.has(name.toLowerCase());
  const required = properties.filter((property) => property.required);
  const usual = own.filter((property) => !property.required && !isTail(property));
  const first = [...required, ...usual];
  const rest = [...own, ...properties.filter(({ group }) => group)].filter((property) => !first.includes(property));
  return { first, folded: [...Map.groupBy(rest, ({ group }) => group ?? "More settings")] };
}

export const isLongText = ({ name }: Property) => /Raw$|^(dataTemplate|templateSql|body|preamble|postamble)$/.test(name);

export const isWide = (property: Property) =>
  ["list", "object"].includes(property.type) ||
  property.syntax === "sql" ||
  isLongText(property) ||
  /^(path|url)$/.test(property.name);
