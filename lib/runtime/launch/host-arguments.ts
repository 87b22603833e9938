import type { Param } from '../../compiler/index.js';
import type { Core } from '../core.js';
import { Allocation } from '../memory/allocation.js';
import { GpuBuffer } from '../memory/buffer.js';
import { HostData } from '../memory/host-data.js';
import { downloadIdle, uploadFresh } from '../memory/transfer.js';
import { within, type Window } from '../memory/window.js';

interface HostArgument {
  readonly index: number;
  readonly data: HostData;
  readonly writable: boolean;
}

/** The alignment that an array keeps when it shares device memory with one that it overlaps. */
const keptAlignment = 16;

/** The typed arrays and host arrays among the arguments of one `run`, on the device for its length. */
export class HostArguments {
  private readonly temporaries: Allocation[] = [];
  private readonly results: { window: Window; data: HostData }[] = [];

  /** Undefined if there are none. */
  static among(params: readonly Param[], args: readonly unknown[]): HostArgument[] | undefined {
    let found: HostArgument[] | undefined;
    for (let index = 0; index < params.length; index++) {
      const param = params[index];
      const isAddress = param.kind === 'pointer' || (param.kind === 'opaque' && param.size === 8);
      const data = isAddress && !GpuBuffer.is(args[index]) && HostData.of(args[index]);
      if (data)
        (found ??= []).push({ index, data, writable: !('readonly' in param && param.readonly) });
    }
    return found;
  }

  /** Puts buffers in the arrays' places. Arrays that overlap on the host overlap there too. */
  upload(core: Core, found: readonly HostArgument[], args: unknown[]): void {
    for (const group of overlapping(found)) {
      const first = group[0].data.byteOffset;
      const start = group.length > 1 ? first - (first % keptAlignment) : first;
      const end = Math.max(...group.map(({ data }) => endOf(data)));
      const temporary = Allocation.create(core, 'device', end - start, true);
      this.temporaries.push(temporary);
      for (const { index, data, writable } of group) {
        const window = within(temporary.whole, data.byteOffset - start, data.byteLength);
        uploadFresh(window, data);
        args[index] = new GpuBuffer(data.type, window);
        if (writable) this.results.push({ window, data });
      }
    }
  }

  /** The kernel has finished. */
  async copyBack(): Promise<void> {
    for (const { window, data } of this.results) await downloadIdle(window, data);
  }

  dispose(): void {
    for (const temporary of this.temporaries) temporary.dispose();
  }
}

function endOf({ byteOffset, byteLength }: HostData): number {
  return byteOffset + byteLength;
}

/** Groups the arguments that share bytes, each group in order of address. */
function overlapping(found: readonly HostArgument[]): HostArgument[][] {
  const groups: HostArgument[][] = [];
  for (const argument of found.toSorted((a, b) => a.data.byteOffset - b.data.byteOffset)) {
    const { buffer, byteOffset } = argument.data;
    const group = groups.find((members) =>
      members.some(({ data }) => data.buffer === buffer && byteOffset < endOf(data)),
    );
    if (group) group.push(argument);
    else groups.push([argument]);
  }
  return groups;
}
