// Slots of pinned memory, for a kernel to leave one small value in. The host reads one with no
// transfer from the device, which would take longer than a small reduction does.
import { u8, type Layout } from '../layout/index.js';
import { memoize } from '../layout/memoize.js';
import type { Core } from '../runtime/core.js';
import type { GpuBuffer } from '../runtime/index.js';
import { Allocation } from '../runtime/memory/allocation.js';
import { bufferOn } from '../runtime/memory/create.js';

const slots = 16;
const slotBytes = 256;

const freeSlotsOf = memoize((core: Core): GpuBuffer[] => {
  const memory = bufferOn(u8, Allocation.create(core, 'pinned', slots * slotBytes, true));
  return Array.from({ length: slots }, (_, i) =>
    memory.subarray(i * slotBytes, (i + 1) * slotBytes),
  );
});

export interface Mailbox<T extends Layout> {
  readonly buffer: GpuBuffer<T>;
  dispose(): void;
}

/** None if the value is too large, or all the slots are in use. Nothing with links may go in one. */
export function takeMailbox<T extends Layout>(core: Core, type: T): Mailbox<T> | undefined {
  if (type.size > slotBytes) return undefined;
  const free = freeSlotsOf(core);
  const slot = free.pop();
  return slot && { buffer: slot.subarray(0, type.size).as(type), dispose: () => free.push(slot) };
}
