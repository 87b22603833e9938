/** The kinds of region that a shared layout can hold, besides plain layouts. */
import { inspect } from 'node:util';
import { WarpkitError } from '../../errors.js';
import { requireKnownKeys, show } from '../../validate.js';
import { assertLayout, isLayout, type Layout } from '../layout.js';
import { checkCount, checkLimit, LIMITS } from '../limits.js';
import { namedParts } from '../names.js';

abstract class BaseRegion {
  /** The region as TypeScript spells it. */
  abstract readonly name: string;

  /** @internal */
  [inspect.custom](): string {
    return this.name;
  }
}

/** Items whose number follows from the launch. */
export class LaunchRegion<T extends Layout = Layout> extends BaseRegion {
  readonly kind: 'perThread' | 'perWarp' | 'sized' | 'scratch';
  readonly element: T;
  /** Items for each thread or warp. */
  readonly each: number;

  /** @internal */
  constructor(kind: LaunchRegion['kind'], element: T, each = 1) {
    super();
    assertLayout(element, `The element of ${kind}(…)`);
    checkCount(`The count of ${kind}(…)`, each);
    this.kind = kind;
    this.element = element;
    this.each = each;
    checkLimit(`A ${kind} region`, element.size * each, 'bytes', LIMITS.size);
    Object.freeze(this);
  }

  get name(): string {
    return `${this.kind}(${this.element.name}${this.each === 1 ? '' : `, ${this.each}`})`;
  }
}

export class TileRegion<T extends Layout = Layout> extends BaseRegion {
  readonly kind = 'tile';
  readonly element: T;
  readonly rows: number;
  readonly cols: number;
  /** Items from the start of one row to the start of the next. */
  readonly pitch: number;

  /** @internal */
  constructor(element: T, rows: number, cols: number, pitch: number | undefined) {
    super();
    assertLayout(element, 'The element of a tile');
    checkCount('The rows of a tile', rows);
    checkCount('The cols of a tile', cols);
    this.element = element;
    this.rows = rows;
    this.cols = cols;
    this.pitch = pitch ?? cols + 1 - (cols % 2);
    checkCount('The pitch of a tile', this.pitch);
    if (this.pitch < cols) {
      throw new WarpkitError(
        'LAYOUT',
        `A tile of ${cols} cols needs a pitch of at least ${cols}, but has ${this.pitch}.`,
      );
    }
    checkLimit('A tile', element.size * rows * this.pitch, 'bytes', LIMITS.size);
    Object.freeze(this);
  }

  get name(): string {
    return `tile(${this.element.name}, ${this.rows}, ${this.cols}, { pitch: ${this.pitch} })`;
  }
}

export class OverlayRegion extends BaseRegion {
  readonly kind = 'overlay';
  readonly name: string;
  /** @internal */
  readonly sets: readonly (readonly [name: string, regions: RegionList])[];
  /** @internal */
  readonly depth: number;
  /** How many regions it holds, at any depth. @internal */
  readonly count: number;

  /** @internal */
  constructor(sets: Readonly<Record<string, Regions>>) {
    super();
    this.sets = namedParts('an overlay', 'set', sets).map(([name, regions]) => {
      if (isLayout(regions) || regions instanceof BaseRegion) {
        throw new WarpkitError(
          'LAYOUT',
          `An overlay holds sets of regions: write ${name}: { region: … }, not ${name}: ${regions.name}.`,
        );
      }
      return [name, regionList(`overlay set ${name}`, regions)];
    });
    const all = this.sets.flatMap(([, regions]) => regions);
    this.name = `overlay({ ${this.sets.map(([name]) => name).join(', ')} })`;
    this.count = countRegions('An overlay', all);
    this.depth = Math.max(...all.map(([, r]) => (r.kind === 'overlay' ? r.depth : 0))) + 1;
    checkLimit('An overlay', this.depth, 'levels of nesting', LIMITS.depth);
    Object.freeze(this);
  }
}

export type Region = Layout | LaunchRegion | TileRegion | OverlayRegion;
export type Regions = Readonly<Record<string, Region>>;
export type RegionList = readonly (readonly [name: string, region: Region])[];

function countRegions(owner: string, list: RegionList): number {
  const count = list.reduce((sum, [, r]) => sum + (r.kind === 'overlay' ? r.count : 1), 0);
  checkLimit(owner, count, 'regions', LIMITS.fields);
  return count;
}

/** Checks the regions that the user gave, and lists them in order. */
export function regionList(owner: string, regions: Regions): RegionList {
  const list = namedParts<unknown>(owner, 'region', regions).map(([name, region]) => {
    if (isLayout(region) || region instanceof BaseRegion) return [name, region as Region] as const;
    throw new WarpkitError(
      'LAYOUT',
      `Region ${name} of ${owner} must be a layout, or come from perThread, perWarp, sized, tile, ` +
        `scratch or overlay, but is ${show(region)}.`,
    );
  });
  countRegions(owner, list);
  return list;
}

/** `each` items for every thread of the block. Item j of thread t is at `j * threads + t`. */
export function perThread<T extends Layout>(element: T, each = 1): LaunchRegion<T> {
  return new LaunchRegion('perThread', element, each);
}

/** `each` items in a row for every warp of the block, a partial warp too. */
export function perWarp<T extends Layout>(element: T, each = 1): LaunchRegion<T> {
  return new LaunchRegion('perWarp', element, each);
}

/** As many items as the launch says in `lengths: { regionName: n }`. */
export function sized<T extends Layout>(element: T): LaunchRegion<T> {
  return new LaunchRegion('sized', element);
}

/** What the `wk::block` algorithms need to work on `T` with the launch's block. */
export function scratch<T extends Layout>(element: T): LaunchRegion<T> {
  return new LaunchRegion('scratch', element);
}

/** A matrix. The default pitch is odd, so 4-byte items of a row or a column do not conflict. */
export function tile<T extends Layout>(
  element: T,
  rows: number,
  cols: number,
  options: { readonly pitch?: number } = {},
): TileRegion<T> {
  requireKnownKeys('The options of a tile', options, ['pitch'], 'LAYOUT');
  return new TileRegion(element, rows, cols, options.pitch);
}

/** Sets of regions that use the same bytes in turn, with a barrier between the turns. */
export function overlay(sets: Readonly<Record<string, Regions>>): OverlayRegion {
  return new OverlayRegion(sets);
}
