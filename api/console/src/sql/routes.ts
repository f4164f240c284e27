import type { RouteObject } from "react-router";

export const routes: RouteObject[] = [
  { path: "/new/rule", lazy: async () => ({ Component: (await import("./pages")).NewRule }) },
  { path: "/rules/:id/sql", lazy: async () => ({ Component: (await import("./pages")).EditRule }) },
];
