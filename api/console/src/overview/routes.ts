import type { RouteObject } from "react-router";
import { Overview } from "./Overview";
import { Rules } from "./Rules";

export const routes: RouteObject[] = [
  { index: true, Component: Overview },
  { path: "rules", Component: Rules },
  { path: "rules/:id", lazy: async () => ({ Component: (await import("../rule/RulePage")).RulePage }) },
];
