import type { RouteObject } from "react-router";
import { paths } from "../paths";

export const routes: RouteObject[] = [
  { path: paths.streams, lazy: async () => ({ Component: (await import("./StreamList")).StreamList }) },
  { path: paths.newStream, lazy: async () => ({ Component: (await import("./StreamEditor")).NewStream }) },
  { path: "/streams/:name", lazy: async () => ({ Component: (await import("./StreamPage")).StreamPage }) },
  { path: "/tables/:name", lazy: async () => ({ Component: (await import("./StreamPage")).StreamPage }) },
  { path: "/streams/:name/edit", lazy: async () => ({ Component: (await import("./StreamEditor")).EditStream }) },
  { path: "/tables/:name/edit", lazy: async () => ({ Component: (await import("./StreamEditor")).EditStream }) },
  { path: paths.connections, lazy: async () => ({ Component: (await import("./ConnectionsPage")).ConnectionsPage }) },
];
