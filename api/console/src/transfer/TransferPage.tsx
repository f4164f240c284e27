import { Page } from "../ui/Page";
import { Export } from "./Export";
import { Import } from "./Import";
import styles from "./transfer.module.css";

export function TransferPage() {
  return (
    <Page title="Import and export">
      <div className={`stack ${styles.page}`}>
        <Export />
        <Import />
      </div>
    </Page>
  );
}
