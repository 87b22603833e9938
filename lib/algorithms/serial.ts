// Reduce and scan for items that cannot go through shared memory: a tree of launches of serial.cuh.
import type { Layout } from '../layout/index.js';
import type { Device, GpuBuffer } from '../runtime/index.js';
import type { Call, Queuer } from './call.js';
import type { Combiner } from './operator.js';
import { after, kernelsOf, valuesArgument, type Eventually } from './program.js';
import { serialGroup, serialShape } from './shapes.js';

function serialSteps(gpu: Device, op: Combiner) {
  const shape = serialShape(gpu.info);
  const compiled = kernelsOf(
    gpu,
    op.program('serial', ['reduce_groups', 'scan_groups'], shape.defines),
  );
  const configFor = (call: Call<Layout>, { length }: GpuBuffer) =>
    call.config(Math.max(1, Math.ceil(length / shape.tile)), shape);

  return after(compiled, ({ reduce_groups, scan_groups }) => {
    const totalsOf = (call: Call<Layout>, items: GpuBuffer, into?: GpuBuffer): GpuBuffer => {
      const totals = into ?? call.scratch(items.type, Math.ceil(items.length / serialGroup));
      reduce_groups.launch(
        configFor(call, items),
        items,
        items.length,
        totals,
        valuesArgument(call.values),
      );
      call.carryLinks(totals, true);
      return totals;
    };
    const scan = (
      call: Call<Layout>,
      items: GpuBuffer,
      out: GpuBuffer,
      exclusive: boolean,
    ): void => {
      let prefixes = null;
      if (items.length > serialGroup) {
        const totals = totalsOf(call, items);
        prefixes = call.scratch(items.type, totals.length);
        scan(call, totals, prefixes, true);
      }
      scan_groups.launch(
        configFor(call, items),
        items,
        items.length,
        prefixes,
        out,
        exclusive,
        valuesArgument(call.values),
      );
      call.carryLinks(out, true);
    };
    return { totalsOf, scan };
  });
}

export function serialReduce(gpu: Device, op: Combiner): Eventually<Queuer> {
  return after(serialSteps(gpu, op), ({ totalsOf }): Queuer => (call, out) => {
    let items = call.input;
    while (items.length > serialGroup) items = totalsOf(call, items);
    totalsOf(call, items, out);
  });
}

export function serialScan(gpu: Device, op: Combiner, exclusive: boolean): Eventually<Queuer> {
  return after(
    serialSteps(gpu, op),
    ({ scan }): Queuer =>
      (call, out) =>
        scan(call, call.input, out, exclusive),
  );
}
