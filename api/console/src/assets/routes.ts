import type { RouteObject } from "react-router";
import { paths } from "../paths";

export const routes: RouteObject[] = [
  { path: paths.models, lazy: async () => ({ Component: (await import("./ModelList")).ModelList }) },
  { path: paths.newModel, lazy: async () => ({ Component: (await import("./ModelEditor")).NewModel }) },
  { path: "/models/:name", lazy: async () => ({ Component: (await import("./ModelPage")).ModelPage }) },
  { path: "/models/:name/edit", lazy: async () => ({ Component: (await import("./ModelEditor")).EditModel }) },
  { path: paths.transfer, lazy: async () => ({ Component: (await import("../transfer/TransferPage")).TransferPage }) },
];
