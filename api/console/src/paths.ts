const part = encodeURIComponent;

/** The address of each page. Those that create have a first part of their own, since "new" is a name like any other. */
export const paths = {
  overview: "/",
  streams: "/streams",
  newStream: "/new/stream",
  stream: (name: string) => `/streams/${part(name)}`,
  table: (name: string) => `/tables/${part(name)}`,
  editStream: (name: string) => `/streams/${part(name)}/edit`,
  editTable: (name: string) => `/tables/${part(name)}/edit`,
  rules: "/rules",
  rule: (id: string) => `/rules/${part(id)}`,
  newSqlRule: (stream?: string) => `/new/rule${stream ? `?stream=${part(stream)}` : ""}`,
  editSqlRule: (id: string) => `/rules/${part(id)}/sql`,
  newFlow: (stream?: string) => `/new/flow${stream ? `?stream=${part(stream)}` : ""}`,
  editFlow: (id: string) => `/rules/${part(id)}/flow`,
  subflows: "/subflows",
  newSubflow: "/new/subflow",
  subflow: (name: string) => `/subflows/${part(name)}`,
  models: "/models",
  newModel: "/new/model",
  model: (name: string) => `/models/${part(name)}`,
  editModel: (name: string) => `/models/${part(name)}/edit`,
  connections: "/connections",
  transfer: "/transfer",
};
