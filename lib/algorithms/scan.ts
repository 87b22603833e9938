import type { Layout } from '../layout/index.js';
import type { Device, GpuBuffer, StreamOptions } from '../runtime/index.js';
import { requireBoolean } from '../validate.js';
import type { ArgTypes } from './args.js';
import type { Queuer } from './call.js';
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
import { serialScan } from './serial.js';
import { stagedShape } from './shapes.js';

export interface ScanOptions<
  T extends Layout,
  A extends ArgTypes = ArgTypes,
> extends ArgsOption<A> {
  /** `'sum'` if left out. */
  readonly op?: Operator<T>;
  /** Leaves each item out of its own result, so that the first is the identity. */
  readonly exclusive?: boolean;
}

export type PreparedScan<T extends Layout, A extends ArgTypes = ArgTypes> = Prepared<
  T,
  CallOptions<A> & OutOption<T>,
  GpuBuffer<T>,
  GpuBuffer<T>
>;

function scanner(gpu: Device, op: Combiner, exclusive: boolean): Eventually<Queuer> {
  const shape = stagedShape(gpu.info, 'scan', op.type);
  if (!shape) return serialScan(gpu, op, exclusive);
  const defines = { ...shape.defines, WK_EXCLUSIVE: exclusive };

  return after(
    kernelsOf(gpu, op.program('scan', ['scan'], defines)),
    ({ scan }): Queuer =>
      (call, out) => {
        const { input, values } = call;
        const grid = Math.ceil(input.length / shape.tile);
        const states = call.tileStates(grid, op.type.size);
        scan.launch(
          call.config(grid, shape),
          input,
          input.length,
          out,
          states,
          valuesArgument(values),
        );
        call.carryLinks(out, true);
      },
  );
}

const algorithm: Algorithm = {
  name: 'scan',
  settings: ['op', 'exclusive'],
  outputs: ['out'],
  plan(gpu, type, options) {
    const exclusive = requireBoolean('exclusive', options.exclusive ?? false);
    const op = new Combiner(type, options, exclusive);
    return after(scanner(gpu, op, exclusive), (queue) => ({
      values: (changes) => op.values(changes),
      launch(call, given) {
        const out = call.output('out', given.out, type, call.input.length);
        queue(call, out);
        return out;
      },
    }));
  },
};

/** For each item, the combination of all the items up to it. */
export function scan<T extends Layout, A extends ArgTypes = ArgTypes>(
  input: GpuBuffer<T>,
  options: ScanOptions<NoInfer<T>, A> & OutOption<NoInfer<T>> & StreamOptions = {},
): Promise<GpuBuffer<T>> {
  return runOnce(algorithm, input, options);
}

export function prepareScan<T extends Layout, A extends ArgTypes = ArgTypes>(
  gpu: Device,
  type: T,
  options: ScanOptions<NoInfer<T>, A> = {},
): Promise<PreparedScan<T, A>> {
  return prepare(algorithm, gpu, type, options);
}
