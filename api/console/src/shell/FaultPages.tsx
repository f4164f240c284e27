import { Compass, TriangleAlert } from "lucide-react";
import { useRouteError } from "react-router";
import { messageOf } from "../api/client";
import { paths } from "../paths";
import { Button, LinkButton } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Page } from "../ui/Page";

export function NoSuchPage() {
  return (
    <Page title="Not found">
      <Empty
        icon={Compass}
        title="There is no such page"
        actions={<LinkButton to={paths.overview}>Go to the overview</LinkButton>}
      />
    </Page>
  );
}

/** Mostly a page whose code could not be fetched, as after an upgrade of the daemon. */
export function BrokenPage() {
  return (
    <Page title="Not loaded">
      <Empty
        icon={TriangleAlert}
        title="This page could not be shown"
        actions={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        {messageOf(useRouteError())}
      </Empty>
    </Page>
  );
}
