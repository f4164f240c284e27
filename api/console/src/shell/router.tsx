import { createHashRouter } from "react-router";
import { routes as assets } from "../assets/routes";
import { routes as flow } from "../flow/routes";
import { routes as overview } from "../overview/routes";
import { routes as sql } from "../sql/routes";
import { routes as streams } from "../streams/routes";
import { Loading } from "../ui/Loaded";
import { BrokenPage, NoSuchPage } from "./FaultPages";
import { Shell } from "./Shell";

// The address is in the fragment, so the daemon serves one page, and under any prefix that a proxy gives it.
export const router = createHashRouter([
  {
    Component: Shell,
    children: [
      {
        ErrorBoundary: BrokenPage,
        HydrateFallback: Loading,
        children: [...overview, ...streams, ...sql, ...flow, ...assets, { path: "*", Component: NoSuchPage }],
      },
    ],
  },
]);
