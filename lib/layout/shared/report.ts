/** Shared layouts in words: the map of a placement, and why one does not fit. */
import { WarpkitError } from '../../errors.js';
import { grouped, table } from '../wording.js';
import { place, WARP_SIZE, type LaunchShape, type Placement } from './placement.js';
import { arrange, type Plan, type Slot } from './plan.js';
import type { LaunchRegion, TileRegion } from './regions.js';

function regionLines({ regions }: Placement): string[] {
  const rows = regions.map(({ offset, bytes, path, kind, declared, length }) => [
    grouped(offset),
    grouped(bytes),
    path,
    kind === 'sized' ? `${declared} of ${grouped(length)}` : declared,
  ]);
  return table([['offset', 'bytes', 'region', 'holds'], ...rows], [0, 1]).map(
    (line) => `  ${line}`,
  );
}

export function describePlacement(placement: Placement): string {
  const heading = `${placement.name}: ${grouped(placement.bytes)} bytes of shared memory`;
  return [heading, ...regionLines(placement)].join('\n');
}

/** The largest n in `[1, below)` that fits, given that all smaller ones do too. Else 0. */
function largest(below: number, fits: (n: number) => boolean): number {
  let [low, high] = [0, below];
  while (high - low > 1) {
    const middle = low + Math.floor((high - low) / 2);
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}

/** The number in a region's declaration, or in `lengths`, that its size is a multiple of. */
function knobOf(slot: Slot, length: number): { now: number; unit: string } | undefined {
  switch (slot.kind) {
    case 'array':
    case 'sized':
      return { now: length, unit: slot.element.name };
    case 'tile':
      return { now: (slot.region as TileRegion).rows, unit: 'rows' };
    case 'perThread':
      return { now: (slot.region as LaunchRegion).each, unit: 'for each thread' };
    case 'perWarp':
      return { now: (slot.region as LaunchRegion).each, unit: 'for each warp' };
    default:
      return undefined;
  }
}

const MOST_SUGGESTIONS = 4;

/** Single changes, each enough to bring the layout within `room` bytes. */
function remedies(plan: Plan, shape: LaunchShape, { regions }: Placement, room: number): string[] {
  const found: string[] = [];
  const biggest = plan.slots.toSorted((a, b) => regions[b.index].bytes - regions[a.index].bytes);
  for (const slot of biggest.slice(0, MOST_SUGGESTIONS)) {
    const { length } = regions[slot.index];
    const knob = knobOf(slot, length);
    if (knob === undefined) continue;
    const most = largest(knob.now, (n) => {
      const lengthOf = (other: Slot): number =>
        other === slot ? (length / knob.now) * n : regions[other.index].length;
      return arrange(plan.root, 0, lengthOf, () => undefined) <= room;
    });
    if (most > 0) found.push(`${slot.path} with at most ${grouped(most)} ${knob.unit}`);
  }
  const most = largest(
    shape.threads ?? 0,
    (n) => place(plan, { ...shape, threads: n }).bytes <= room,
  );
  const threads = most < WARP_SIZE ? most : most - (most % WARP_SIZE);
  if (threads > 0) found.push(`a block of ${grouped(threads)} threads`);
  return found;
}

export interface SharedRoom {
  /** The most shared memory that one block can have on the device. */
  readonly limit: number;
  /** What the kernel's own `__shared__` variables take of that. */
  readonly staticBytes?: number;
  readonly kernel?: string;
}

export function tooLarge(plan: Plan, shape: LaunchShape, room: SharedRoom): WarpkitError {
  const { limit, staticBytes = 0, kernel } = room;
  const placement = place(plan, shape);
  const total = placement.bytes + staticBytes;
  const subject =
    kernel === undefined ? placement.name : `Kernel ${kernel}, with ${placement.name},`;
  const lines = [
    `${subject} needs ${grouped(total)} bytes of shared memory, but a block on this device can ` +
      `have ${grouped(limit)}: ${grouped(total - limit)} too many.`,
    ...regionLines(placement),
  ];
  if (staticBytes > 0) {
    lines.push(`  and ${grouped(staticBytes)} bytes of the kernel's own __shared__ variables`);
  }
  const fits = remedies(plan, shape, placement, limit - staticBytes);
  lines.push(
    fits.length > 0
      ? `What would fit: ${fits.join('; or ')}.`
      : 'No one region can shrink enough to fit. Shrink several, or overlay those used in turn.',
  );
  return new WarpkitError('SHARED_MEMORY', lines.join('\n'));
}
