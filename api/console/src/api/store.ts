import { useSyncExternalStore } from "react";

/** A value that lives outside the components. */
export class Store<T> {
  private readonly watchers = new Set<() => void>();

  constructor(private value: T) {}

  readonly get = () => this.value;

  readonly watch = (watcher: () => void) => {
    this.watchers.add(watcher);
    return () => void this.watchers.delete(watcher);
  };

  set(value: T) {
    if (value === this.value) return;
    this.value = value;
    for (const watcher of this.watchers) watcher();
  }
}

export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.watch, store.get);
}
