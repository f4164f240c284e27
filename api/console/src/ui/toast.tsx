import { X } from "lucide-react";
import { Store, useStore } from "../api/store";
import { IconButton } from "./Button";
import { Notice } from "./Notice";

const shown = new Store<{ text: string; tone: "good" | "bad" } | undefined>(undefined);
const goodNewsMs = 4000;

/** Good news goes by itself. Bad news stays until it is dismissed or replaced. */
export function toast(text: string, tone: "good" | "bad" = "good") {
  const news = { text, tone };
  shown.set(news);
  if (tone === "good") setTimeout(() => shown.get() === news && shown.set(undefined), goodNewsMs);
}

export function Toasts() {
  const news = useStore(shown);
  return (
    <div className="toasts" aria-live="polite">
      {news && (
        <Notice
          tone={news.tone}
          action={news.tone === "bad" && <IconButton icon={X} label="Dismiss" onClick={() => shown.set(undefined)} />}
        >
          {news.text}
        </Notice>
      )}
    </div>
  );
}
