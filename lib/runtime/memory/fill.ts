import type { Layout } from '../../layout/index.js';
import type { Queue } from '../streams/queue.js';
import { copyBytes, fillUniformly, repeatPrefix, withTemporary } from './copy.js';
import { HostData } from './host-data.js';
import { relinkFromHost } from './linked.js';
import { uploadFresh } from './transfer.js';
import { offsetOf, sizeOf, within, type Window } from './window.js';

const zero = new Uint8Array(1);

/** Queues the filling of a window with one value, or with zero bytes if that is undefined. */
export function fill(queue: Queue, window: Window, type: Layout, value: unknown): void {
  const element = value === undefined ? undefined : HostData.from(type, [value]);
  if (sizeOf(window) === 0) return;
  if (!fillUniformly(queue, window, element?.slice(0, type.size) ?? zero) && element) {
    const first = within(window, 0, type.size);
    withTemporary(first, true, (seed) => {
      uploadFresh(seed, element);
      copyBytes(queue, first, seed);
    });
    repeatPrefix(queue, window, type.size);
  }

  const { allocation } = window;
  const [from, to] = [offsetOf(window), offsetOf(window) + sizeOf(window)];
  const links = element?.links;
  relinkFromHost(allocation.core, links, () => {
    if (allocation.hasLinks) allocation.links.clear(from, to);
    if (links?.size) allocation.links.spread(links.targets(), from, to);
  });
}
