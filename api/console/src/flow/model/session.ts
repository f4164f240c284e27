import { Store } from "../../api/store";
import type { Drawing } from "./drawing";

export interface SessionState {
  drawing: Drawing;
  past: readonly Drawing[];
  future: readonly Drawing[];
  /** The ids of nodes and of edges. */
  chosen: ReadonlySet<string>;
  /** Counts the times that the drawing was swapped for another, upon which forms forget what was half typed. */
  revision: number;
}

const mostSteps = 200;
const typingPauseMs = 1500;

/** A drawing with its history, and what is chosen in it. */
export class Session extends Store<SessionState> {
  private last = { topic: "", time: 0 };

  constructor(drawing: Drawing) {
    super({ drawing, past: [], future: [], chosen: new Set(), revision: 0 });
  }

  /** Changes on one topic in quick succession, such as typing, are undone together. */
  edit(change: (drawing: Drawing) => Drawing, topic = "") {
    const state = this.get();
    const drawing = change(state.drawing);
    if (drawing === state.drawing) return;
    const goesOn = topic !== "" && topic === this.last.topic && Date.now() - this.last.time < typingPauseMs;
    this.last = { topic, time: Date.now() };
    this.set({ ...state, drawing, past: goesOn ? state.past : [...state.past, state.drawing].slice(-mostSteps), future: [] });
  }

  /** Makes a change that adds nodes at the end, and chooses those. */
  add(change: (drawing: Drawing) => Drawing) {
    const count = this.get().drawing.nodes.length;
    this.edit(change);
    this.choose(
      this.get()
        .drawing.nodes.slice(count)
        .map(({ id }) => id),
    );
  }

  replace(drawing: Drawing) {
    this.edit(() => drawing);
    this.swap({});
  }

  choose(ids: Iterable<string>) {
    this.set({ ...this.get(), chosen: new Set(ids) });
  }

  undo() {
    const { drawing, past, future } = this.get();
    const before = past.at(-1);
    if (before) this.swap({ drawing: before, past: past.slice(0, -1), future: [drawing, ...future] });
  }

  redo() {
    const { drawing, past, future } = this.get();
    if (future[0]) this.swap({ drawing: future[0], past: [...past, drawing], future: future.slice(1) });
  }

  private swap(change: Partial<SessionState>) {
    this.last = { topic: "", time: 0 };
    this.set({ ...this.get(), ...change, revision: this.get().revision + 1 });
  }
}
