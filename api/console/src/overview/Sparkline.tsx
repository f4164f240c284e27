import styles from "./Overview.module.css";

const slots = 40;
const height = 20;

/** The latest figures, from zero to their greatest, with the newest at the right. */
export function Sparkline({ figures }: { figures: readonly number[] }) {
  const shown = figures.slice(-slots);
  const top = Math.max(...shown) || 1;
  const first = slots - shown.length;
  const points = shown.map((figure, i) => `${first + i},${(height - 1 - (figure / top) * (height - 3)).toFixed(1)}`).join(" ");
  return (
    <svg className={styles.sparkline} viewBox={`0 0 ${slots - 1} ${height}`} preserveAspectRatio="none" aria-hidden>
      <line x2={slots} y1={height - 1} y2={height - 1} />
      {shown.length > 1 && <polygon points={`${first},${height - 1} ${points} ${slots - 1},${height - 1}`} />}
      <polyline points={points} />
    </svg>
  );
}
