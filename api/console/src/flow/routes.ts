import type { RouteObject } from "react-router";

const flow = async () => ({ Component: (await import("./FlowPage")).FlowPage });
const subflow = async () => ({ Component: (await import("./SubflowPage")).SubflowPage });

export const routes: RouteObject[] = [
  { path: "/new/flow", lazy: flow },
  { path: "/rules/:id/flow", lazy: flow },
  { path: "/subflows", lazy: async () => ({ Component: (await import("./SubflowList")).SubflowList }) },
  { path: "/new/subflow", lazy: subflow },
  { path: "/subflows/:name", lazy: subflow },
];
