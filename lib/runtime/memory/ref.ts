import { inspect } from 'node:util';
import { pointee, type Layout, type Pointee, type Ref } from '../../layout/index.js';
import { keeps, type Keeper } from '../scope.js';
import type { GpuBuffer } from './buffer.js';

declare module '../../layout/links.js' {
  interface Ref<T extends Layout = Layout> {
    /** The buffer that it points into, where that is alive. */
    readonly buffer?: GpuBuffer<T>;
  }
}

/** A pointer to one element of a buffer. */
export class BufferRef<T extends Layout = Layout> implements Ref<T>, Keeper {
  readonly buffer: GpuBuffer<T>;
  readonly index: number;

  /** @internal */
  constructor(buffer: GpuBuffer<T>, index: number) {
    this.buffer = buffer;
    this.index = index;
  }

  get type(): T {
    return this.buffer.type;
  }

  get address(): bigint {
    return BigInt(this[pointee]().address);
  }

  [pointee](): Pointee {
    const { allocation, from } = this.buffer.window;
    return { target: allocation, address: from + this.index * this.type.size };
  }

  /** @internal */
  [keeps](): unknown[] {
    return [this.buffer];
  }

  /** @internal */
  [inspect.custom](): string {
    return `Ref to [${this.index}] of ${inspect(this.buffer)}`;
  }
}
