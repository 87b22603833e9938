import { u64, type Layout } from '../layout/index.js';
import type { Device, GpuBuffer, StreamOptions } from '../runtime/index.js';
import { Bindings, type ArgTypes } from './args.js';
import type { Call } from './call.js';
import {
  prepare,
  runOnce,
  type Algorithm,
  type ArgsOption,
  type CallOptions,
  type OutOption,
  type Prepared,
} from './prepared.js';
import { after, expressionOf, kernelsOf, valuesArgument } from './program.js';
import { directShape, stagedShape } from './shapes.js';

export interface CompactOptions<A extends ArgTypes = ArgTypes> extends ArgsOption<A> {
  /** A C++ expression in `x`: true for the items to keep. */
  readonly keep: string;
}

/** A compaction whose size only the device knows. */
export interface Compacted<T extends Layout> {
  /** Starts with the kept items. The rest of it is not written. */
  readonly out: GpuBuffer<T>;
  /** One item: how many were kept. */
  readonly count: GpuBuffer<typeof u64>;
}

export type PreparedCompact<T extends Layout, A extends ArgTypes = ArgTypes> = Prepared<
  T,
  CallOptions<A> & Partial<Compacted<T>>,
  Compacted<T>,
  GpuBuffer<T>
>;

const algorithm: Algorithm = {
  name: 'compact',
  settings: ['keep'],
  outputs: ['out', 'count'],
  plan(gpu, type, options) {
    const expression = expressionOf('keep', options.keep, 'x');
    const bindings = new Bindings(options.args, ['x']);
    const staged = stagedShape(gpu.info, 'compact', type);
    const shape = staged ?? directShape(gpu.info);
    const compiled = kernelsOf(gpu, {
      file: 'compact',
      kernels: ['compact'],
      type,
      defines: { ...shape.defines, WK_STAGED: staged !== undefined },
      expression,
      args: bindings.types,
    });

    return after(compiled, ({ compact }) => {
      const queue = (call: Call<Layout>, out: GpuBuffer, count: GpuBuffer): void => {
        const { input, values } = call;
        // Even an empty input needs a block, to write the count.
        const grid = Math.max(1, Math.ceil(input.length / shape.tile));
        const states = call.tileStates(grid, u64.size);
        const config = call.config(grid, shape);
        compact.launch(config, input, input.length, out, count, states, valuesArgument(values));
        call.carryLinks(out.subarray(0, input.length), false);
      };
      const outFor = (call: Call<Layout>, given: unknown): GpuBuffer =>
        call.output('out', given, type, call.input.length, 'at least');

      return {
        values: (changes) => bindings.values(changes),
        launch(call, given) {
          const out = outFor(call, given.out);
          const count = call.output('count', given.count, u64, 1);
          queue(call, out, count);
          return { out, count };
        },
        async run(call, given) {
          const fills = given.out !== undefined;
          const out = fills ? outFor(call, given.out) : call.scratch(type, call.input.length);
          const count = call.cell('count', given.count, u64);
          queue(call, out, count);
          const kept = out.subarray(0, Number(await call.valueIn(count)));
          if (fills) return kept;
          // A buffer of its own size: a subarray could not be freed, and would hold all the rest.
          const result = call.result(type, kept.length);
          result.copyFrom(kept, { stream: call.stream });
          return result;
        },
      };
    });
  },
};

/**
 * The items that `keep` accepts, in their order. `out` must be at least as long as the input, and the
 * result is then `out.subarray(0, kept)`.
 */
export function compact<T extends Layout, A extends ArgTypes = ArgTypes>(
  input: GpuBuffer<T>,
  options: CompactOptions<A> & OutOption<NoInfer<T>> & StreamOptions,
): Promise<GpuBuffer<T>> {
  return runOnce(algorithm, input, options);
}

export function prepareCompact<T extends Layout, A extends ArgTypes = ArgTypes>(
  gpu: Device,
  type: T,
  options: CompactOptions<A>,
): Promise<PreparedCompact<T, A>> {
  return prepare(algorithm, gpu, type, options);
}
