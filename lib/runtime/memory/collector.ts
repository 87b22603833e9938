import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

let collect: (() => unknown) | undefined;

/** A full collection, now. For when the alternative is to run out of device memory. */
export function collectGarbage(): void {
  collect ??= globalThis.gc ?? borrowCollector();
  collect();
}

/** V8 gives `gc` to the contexts that are made while the flag is on. */
function borrowCollector(): () => void {
  setFlagsFromString('--expose-gc');
  try {
    return runInNewContext('gc') as () => void;
  } finally {
    setFlagsFromString('--no-expose-gc');
  }
}

const sentinels = new FinalizationRegistry<() => void>((callback) => callback());

/** Calls back on a turn of the event loop after the next full collection. */
export function afterNextCollection(callback: () => void): void {
  sentinels.register({}, callback);
}
