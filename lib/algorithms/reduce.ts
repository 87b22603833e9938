import { WarpkitError } from '../errors.js';
import type { Infer, Layout } from '../layout/index.js';
import type { Device, GpuBuffer, StreamOptions } from '../runtime/index.js';
import type { ArgTypes } from './args.js';
import type { Call, Queuer } from './call.js';
import { Combiner, type Operator } from './operator.js';
import {
  prepare,
  runOnce,
  type Algorithm,
  type ArgsOption,
  type CallOptions,
  type OutOption,
  type Prepared,
} from './prepared.js';
import { after, kernelsOf, valuesArgument, type Eventually } from './program.js';
import { serialReduce } from './serial.js';
import { loopingGrid, stagedShape, streamShape } from './shapes.js';

export interface ReduceOptions<
  T extends Layout,
  A extends ArgTypes = ArgTypes,
> extends ArgsOption<A> {
  /** `'sum'` if left out. */
  readonly op?: Operator<T>;
}

/** `launch` gives a buffer of one item. */
export type PreparedReduce<T extends Layout, A extends ArgTypes = ArgTypes> = Prepared<
  T,
  CallOptions<A> & OutOption<T>,
  GpuBuffer<T>,
  Infer<T>
>;

/** Up to this many tiles, one block takes less time than a second launch would. */
const mostTilesInOneBlock = 8;

function reducer(gpu: Device, op: Combiner): Eventually<Queuer> {
  const staged = stagedShape(gpu.info, 'reduce', op.type);
  if (!staged) return serialReduce(gpu, op);
  // The named operators commute, so they need no stages.
  const shape = op.name ? streamShape(gpu.info, op.type) : staged;
  const compiled = kernelsOf(gpu, op.program('reduce', ['reduce'], shape.defines));

  return after(compiled, ({ reduce }): Queuer => (call, out) => {
    const step = (items: GpuBuffer, totals: GpuBuffer): GpuBuffer => {
      const values = valuesArgument(call.values);
      reduce.launch(call.config(totals.length, shape), items, items.length, totals, values);
      call.carryLinks(totals, true);
      return totals;
    };
    const { input } = call;
    const isShort = input.length <= mostTilesInOneBlock * shape.tile;
    const grid = loopingGrid(gpu.info, shape, input.length);
    step(isShort ? input : step(input, call.scratch(op.type, grid)), out);
  });
}

const algorithm: Algorithm = {
  name: 'reduce',
  settings: ['op'],
  outputs: ['out'],
  plan(gpu, type, options) {
    const op = new Combiner(type, options, false);
    return after(reducer(gpu, op), (queue) => {
      const reduceTo = (call: Call<Layout>, out: GpuBuffer): GpuBuffer => {
        if (call.input.length === 0 && (op.name === 'min' || op.name === 'max')) {
          throw new WarpkitError('ARGUMENT', `An empty buffer has no ${op.name}.`);
        }
        queue(call, out);
        return out;
      };
      return {
        values: (changes) => op.values(changes),
        launch: (call, { out }) => reduceTo(call, call.output('out', out, type, 1)),
        run: (call, { out }) => call.valueIn(reduceTo(call, call.cell('out', out, type))),
      };
    });
  },
};

/** Combines all the items into one value, in order. */
export function reduce<T extends Layout, A extends ArgTypes = ArgTypes>(
  input: GpuBuffer<T>,
  options: ReduceOptions<NoInfer<T>, A> & OutOption<NoInfer<T>> & StreamOptions = {},
): Promise<Infer<T>> {
  return runOnce(algorithm, input, options);
}

export function prepareReduce<T extends Layout, A extends ArgTypes = ArgTypes>(
  gpu: Device,
  type: T,
  options: ReduceOptions<NoInfer<T>, A> = {},
): Promise<PreparedReduce<T, A>> {
  return prepare(algorithm, gpu, type, options);
}
