import { ArrowDownUp, Boxes, Cable, Component, Gauge, LockKeyhole, Radio, SunMoon, Workflow } from "lucide-react";
import { useRef } from "react";
import { Link, Outlet, useLocation } from "react-router";
import { forgetToken, hasToken, link } from "../api/client";
import { useStore } from "../api/store";
import icon from "../icon.svg";
import { paths } from "../paths";
import { Confirmation } from "../ui/confirm";
import { switchTheme } from "../ui/theme";
import { Toasts } from "../ui/toast";
import { useAskBeforeLeaving } from "../ui/useUnsavedWork";
import { LinkWatch } from "./LinkWatch";
import styles from "./Shell.module.css";

const places = [
  { to: paths.overview, label: "Overview", Icon: Gauge },
  { to: paths.streams, label: "Streams", Icon: Radio, has: /^\/(new\/)?(stream|table)/ },
  { to: paths.rules, label: "Rules", Icon: Workflow, has: /^\/(new\/)?(rule|flow)/ },
  { to: paths.subflows, label: "Sub-flows", Icon: Component, has: /^\/(new\/)?subflow/ },
  { to: paths.models, label: "Assets", Icon: Boxes, has: /^\/(new\/)?model/ },
  { to: paths.connections, label: "Connections", Icon: Cable },
  { to: paths.transfer, label: "Import, export", Icon: ArrowDownUp },
];

function lock() {
  forgetToken();
  location.reload();
}

export function Shell() {
  useAskBeforeLeaving();
  const { pathname } = useLocation();
  const main = useRef<HTMLElement>(null);
  const isUnlocked = useStore(link) !== "locked" && hasToken();
  return (
    <div className={styles.shell}>
      <button className={styles.skip} onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <nav className={styles.nav} aria-label="Main">
        <div className={styles.brand}>
          <img src={icon} alt="" width={24} height={24} />
          <span>Runnel</span>
        </div>
        {places.map(({ to, label, Icon, has }) => (
          <Link key={to} to={to} aria-current={(has?.test(pathname) ?? pathname === to) ? "page" : undefined}>
            <Icon />
            <span>{label}</span>
          </Link>
        ))}
        <div className="grow" />
        {isUnlocked && (
          <button onClick={lock}>
            <LockKeyhole />
            <span>Lock</span>
          </button>
        )}
        <button onClick={switchTheme}>
          <SunMoon />
          <span>Light or dark</span>
        </button>
      </nav>
      <main ref={main} tabIndex={-1} className={styles.main}>
        <LinkWatch />
        <Outlet />
      </main>
      <Confirmation />
      <Toasts />
    </div>
  );
}
