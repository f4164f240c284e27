import { pollMs } from "../api/queries";

/** The change of some counters, each second, up to a time in Unix milliseconds. */
export type Rate<Counter extends string> = Record<Counter | "time", number>;

/** Three minutes' worth. The daemon keeps no history, so this is what the page has seen. */
export const mostRates = (3 * 60_000) / pollMs;

/** Turns readings of counters into rates. */
export class RateHistory<Counter extends string> {
  rates: readonly Rate<Counter>[] = [];
  private last?: { time: number; totals: Record<Counter, number> };

  constructor(private readonly counters: readonly Counter[]) {}

  /** Takes a reading, which may be one that it already has. */
  record(time: number, totals: Record<Counter, number>) {
    const last = this.last;
    if (last && time - last.time < pollMs / 2) return this.rates;
    this.last = { time, totals };
    // Counters start again when a rule or the daemon does.
    if (!last || this.counters.some((name) => totals[name] < last.totals[name])) return this.rates;
    const perSecond = this.counters.map((name) => [name, ((totals[name] - last.totals[name]) * 1000) / (time - last.time)]);
    const rate = { ...Object.fromEntries(perSecond), time } as Rate<Counter>;
    return (this.rates = [...this.rates.slice(1 - mostRates), rate]);
  }
}

export type RuleRate = Rate<"in" | "out" | "dropped">;

const byRule = new Map<string, RateHistory<"in" | "out" | "dropped">>();

export function historyOf(rule: string) {
  const history = byRule.get(rule) ?? new RateHistory(["in", "out", "dropped"]);
  byRule.set(rule, history);
  return history;
}
