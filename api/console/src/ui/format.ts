const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

export const formatCount = (count: number) => whole.format(count);

/** For little room, as in 1.23M. */
export const formatShort = (figure: number) => short.format(figure);

export const countOf = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

const sizeUnits = ["B", "KiB", "MiB", "GiB", "TiB"];

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), sizeUnits.length - 1);
  const size = bytes / 1024 ** power;
  return `${size.toFixed(power > 0 && size < 100 ? 1 : 0)} ${sizeUnits[power] ?? ""}`;
}

/** Takes Unix milliseconds, and leaves out today's date. */
export function formatTime(time: number): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return String(time);
  return (date.toDateString() === new Date().toDateString() ? clock : calendar).format(date);
}
