import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, reply } from "../api/client";
import { pollMs } from "../api/queries";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { formatBytes, formatTime } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import styles from "./Rule.module.css";

const limit = 100;

const folderOf = (path: string) => path.slice(0, path.lastIndexOf("/") + 1);

const scrollToEnd = (element: HTMLElement | null) => element?.scrollTo(0, element.scrollHeight);

export function Files({ id }: { id: string }) {
  const { data: files = [] } = useQuery({
    queryKey: ["files", id],
    queryFn: () => reply(api.GET("/rules/{id}/files", { params: { path: { id }, query: { limit } } })),
    refetchInterval: 2 * pollMs,
  });
  const [opened, setOpened] = useState<string>();
  const first = folderOf(files[0]?.path ?? "");
  const folder = files.every(({ path }) => path.startsWith(first)) ? first : "";
  const beside = <span className={`mono muted ${styles.long}`}>{folder}</span>;
  return (
    <Section
      title="Files"
      beside={beside}
      actions={files.length === limit && <span className="muted">The newest {limit}</span>}
      bare={files.length > 0}
    >
      {files.length === 0 ? (
        <p className="muted">It has written none.</p>
      ) : (
        <div className={styles.files}>
          <table className="table">
            <thead>
              <tr>
                <th className="rest">File</th>
                <th className="number">Size</th>
                <th className="number">Written</th>
              </tr>
            </thead>
            <tbody>
              {files.map(({ path, size, modified, open }) => (
                <tr key={path}>
                  <td>
                    <button className={styles.file} onClick={() => setOpened(path)}>
                      {path.slice(folder.length)}
                    </button>{" "}
                    {open && (
                      <Badge tone="info" title="The rule still adds to it.">
                        Open
                      </Badge>
                    )}
                  </td>
                  <td className="number">{formatBytes(size)}</td>
                  <td className="number">{formatTime(modified)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {opened && <FileEnd id={id} path={opened} onClose={() => setOpened(undefined)} />}
    </Section>
  );
}

function FileEnd({ id, path, onClose }: { id: string; path: string; onClose: () => void }) {
  const end = useQuery({
    queryKey: ["fileEnd", id, path],
    queryFn: () => reply(api.GET("/rules/{id}/files/tail", { params: { path: { id }, query: { path } } })),
    gcTime: 0,
  });
  const actions = (
    <>
      <Button onClick={() => void end.refetch()}>Read again</Button>
      <Button kind="primary" onClick={onClose}>
        Close
      </Button>
    </>
  );
  return (
    <Dialog title={path.slice(folderOf(path).length)} wide onCancel={onClose} actions={actions}>
      <p className="muted">The end of the file, up to 64 KiB.</p>
      <Loaded query={end}>
        {(text) => (
          <pre className={`${styles.text} ${styles.end}`} tabIndex={0} ref={scrollToEnd} key={text}>
            {text}
          </pre>
        )}
      </Loaded>
    </Dialog>
  );
}
