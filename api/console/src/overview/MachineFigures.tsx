import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "../api/client";
import { usageQuery } from "../api/queries";
import { Figure, Figures } from "../ui/Figures";
import { formatBytes, formatCount, formatShort } from "../ui/format";
import { RateHistory } from "./rates";
import type { ListedRule } from "./useRules";

const processor = new RateHistory(["cpuSeconds"]);

export const isDiskLow = ({ diskFreeBytes: free, diskTotalBytes: total }: Schemas["Usage"]) =>
  free !== undefined && total !== undefined && free < Math.min(total / 20, 2 ** 30);

const sizeOrDash = (bytes?: number) => (bytes === undefined ? "–" : formatBytes(bytes));

export function MachineFigures({ rules }: { rules: readonly ListedRule[] }) {
  const { data: usage, dataUpdatedAt } = useQuery(usageQuery);
  const running = rules.filter((rule) => rule.status === "running");
  const delivered = running.reduce((sum, rule) => sum + (rule.rates.at(-1)?.out ?? 0), 0);
  const isMeasured = running.every((rule) => rule.rates.length === 0) === (running.length === 0);
  const share = usage && processor.record(dataUpdatedAt, usage).at(-1)?.cpuSeconds;
  return (
    <Figures>
      <Figure label="Rules running" value={formatCount(running.length)}>
        of {formatCount(rules.length)}
      </Figure>
      <Figure label="Delivered" value={isMeasured ? formatShort(delivered) : "–"}>
        a second
      </Figure>
      <Figure label="Processor" value={share === undefined ? "–" : `${(share * 100).toFixed(1)}%`}>
        of one core
      </Figure>
      <Figure label="Memory" value={sizeOrDash(usage?.memoryBytes)}>
        of {sizeOrDash(usage?.memoryTotalBytes)}
      </Figure>
      <Figure label="Queues on disk" value={sizeOrDash(usage?.dataBytes)}>
        {usage?.diskBudgetBytes ? `of ${formatBytes(usage.diskBudgetBytes)} allowed` : "journals and backlogs"}
      </Figure>
      <Figure label="Disk free" value={sizeOrDash(usage?.diskFreeBytes)} tone={usage && isDiskLow(usage) && "bad"}>
        of {sizeOrDash(usage?.diskTotalBytes)}
      </Figure>
    </Figures>
  );
}
