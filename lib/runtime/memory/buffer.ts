import { inspect } from 'node:util';
import { WarpkitError } from '../../errors.js';
import { formatBytes } from '../../format.js';
import {
  arrayOn,
  assertLayout,
  grouped,
  Links,
  pointee,
  sameLayout,
  typedArrayFor,
  type ArrayOf,
  type HostArray,
  type Input,
  type Layout,
  type Pointee,
  type Pointer,
} from '../../layout/index.js';
import { refusal, requireInteger } from '../../validate.js';
import { keeps, type Keeper } from '../scope.js';
import type { Queue } from '../streams/queue.js';
import { queueFrom, type StreamOptions } from '../streams/stream.js';
import type { Use } from '../streams/uses.js';
import type { MemoryKind } from './block.js';
import { copy } from './copy.js';
import { fill } from './fill.js';
import { HostData, tooLargeForHost, type Values } from './host-data.js';
import { BufferRef } from './ref.js';
import { read, write, writeAsync } from './transfer.js';
import { sizeOf, within, type Window } from './window.js';

/** An offset in elements, options, or both. */
export type Placing =
  [options?: StreamOptions] | [offset: number | undefined, options?: StreamOptions];

/** Elements of type `T` that kernels can use. Offsets and lengths count elements. */
export class GpuBuffer<out T extends Layout = Layout> implements Pointer<T>, Disposable, Keeper {
  readonly type: T;
  readonly length: number;
  readonly #window: Window;
  readonly #allocationId: number;
  #disposed = false;
  #usual: Use | undefined;

  /** @internal */
  constructor(type: T, window: Window) {
    this.type = type;
    this.length = sizeOf(window) / type.size;
    this.#window = window;
    this.#allocationId = window.allocation.id;
  }

  /** Several times quicker than `instanceof` on an imported class, which launches would feel. @internal */
  static is(value: unknown): value is GpuBuffer {
    return typeof value === 'object' && value !== null && #window in value;
  }

  /** For a live buffer of `type` on which `queue` needs no ordering, its use there. @internal */
  static readonly usualUse = (value: unknown, type: unknown, queue: Queue): Use | undefined => {
    if (typeof value !== 'object' || value === null || !(#usual in value)) return undefined;
    const use = value.#usual;
    const isUsual = use?.usualFor === value.#allocationId && use.queue === queue;
    return isUsual && value.type === type ? use : undefined;
  };

  /** A launch on `queue` has just used this buffer. @internal */
  noteUsualUse(queue: Queue): void {
    const { allocation, from, to } = this.#window;
    this.#usual = allocation.isPlain ? allocation.uses.soleUse(queue, from, to) : undefined;
    if (this.#usual) this.#usual.usualFor = allocation.id;
  }

  get byteLength(): number {
    return sizeOf(this.#window);
  }

  get kind(): MemoryKind {
    return this.#window.allocation.kind;
  }

  /** Its address on the device, for another library. warpkit cannot see that library's work. */
  get address(): bigint {
    return BigInt(this.window.from);
  }

  get disposed(): boolean {
    const { allocation } = this.#window;
    return this.#disposed || allocation.disposed || allocation.core.session.closed;
  }

  /** Throws if the buffer is disposed. @internal */
  get window(): Window {
    if (this.disposed) throw this.#disposedError();
    return this.#window;
  }

  /** For JavaScript that expects every buffer to have one. @internal */
  get view(): unknown {
    throw new WarpkitError(
      'UNSUPPORTED',
      'The host cannot view device memory. Use await buffer.read(), or allocate with gpu.pinned ' +
        'or gpu.managed.',
    );
  }

  /** Waits for the buffer's queued work, and gives a copy of its contents. */
  read(options?: StreamOptions): Promise<ArrayOf<T>>;
  /** The same, into an array of the buffer's type and length. */
  read<A extends ArrayOf<T> | HostArray<T>>(into: A, options?: StreamOptions): Promise<A>;
  read(into: undefined, options?: StreamOptions): Promise<ArrayOf<T>>;
  read(first?: unknown, second?: StreamOptions): Promise<unknown> {
    this.#window.allocation.core.scheduler.refuseInCapture('read');
    return (async () => {
      const optionsFirst = second === undefined && isPlainObject(first);
      const options = (optionsFirst ? (first as StreamOptions) : second) ?? {};
      const queue = this.queueFrom(options);
      const into = (optionsFirst ? undefined : first) ?? this.#newArray();
      await read(queue, this.window, this.#destination(into), options.signal);
      return into;
    })();
  }

  /** Takes the data before it returns. Behind queued work, it takes a snapshot and queues that. */
  write(data: Values<T>, ...placing: Placing): void {
    const source = HostData.from(this.type, data);
    const { queue, window } = this.#place(source.length, placing);
    write(queue, window, source);
  }

  /** Copies between turns of the event loop. Leave the data unchanged until this settles. */
  writeAsync(data: Values<T>, ...placing: Placing): Promise<void> {
    this.#window.allocation.core.scheduler.refuseInCapture('writeAsync');
    return (async () => {
      const source = HostData.from(this.type, data);
      const { queue, window, signal } = this.#place(source.length, placing);
      await writeAsync(queue, window, source, signal);
    })();
  }

  /** Queues the setting of every element to `value`, or with none, of every byte to zero. */
  fill(value?: Input<T>, options: StreamOptions = {}): this {
    fill(this.queueFrom(options), this.window, this.type, value);
    return this;
  }

  /** Queues a copy of all of `source`, which may overlap this buffer or be on another device. */
  copyFrom(source: GpuBuffer<T>, ...placing: Placing): void {
    if (!GpuBuffer.is(source)) {
      throw refusal('The source of copyFrom', 'a buffer (for an array, use write)', source);
    }
    if (!sameLayout(source.type, this.type)) {
      throw new WarpkitError(
        'ARGUMENT',
        `Cannot copy ${source.type.name} into a buffer of ${this.type.name}. ` +
          'To reinterpret on purpose, use source.as(T).',
      );
    }
    const { queue, window } = this.#place(source.length, placing);
    copy(queue, window, source.window);
  }

  /** The elements `[start, end)`, on the same memory. Negative positions count from the end. */
  subarray(start = 0, end: number = this.length): this {
    const { length, type } = this;
    const position = (name: string, value: number): number =>
      requireInteger(name, value, -length, length) < 0 ? length + value : value;
    const [from, to] = [position('start', start), position('end', end)];
    if (from > to) {
      throw new WarpkitError('ARGUMENT', `A subarray cannot start at ${from} and end at ${to}.`);
    }
    return this.#borrow(
      type,
      within(this.window, from * type.size, (to - from) * type.size),
    ) as this;
  }

  /** A pointer to one element, for an argument or a pointer field. `length` is one past the end. */
  ref(index: number): BufferRef<T> {
    if (this.disposed) throw this.#disposedError();
    return new BufferRef(this, requireInteger("A ref's index", index, 0, this.length));
  }

  /** The same memory, as elements of another type. */
  as<U extends Layout>(type: U): GpuBuffer<U> {
    assertLayout(type, 'The type given to as');
    const { window, byteLength } = this;
    if (byteLength % type.size !== 0 || window.from % type.align !== 0) {
      const problem =
        byteLength % type.size === 0
          ? `it does not start at a multiple of ${type.align} bytes`
          : `its ${formatBytes(byteLength)} are not a multiple of ${type.size}`;
      throw new WarpkitError('ARGUMENT', `This buffer cannot be seen as ${type.name}: ${problem}.`);
    }
    return this.#borrow(type, window);
  }

  /** Queued work still completes. For a subarray or an `as`, this ends only that window. */
  dispose(): void {
    this.#disposed = true;
    this.#usual = undefined;
    const { allocation } = this.#window;
    if (allocation.owner === this) allocation.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  [pointee](): Pointee {
    const { allocation, from } = this.window;
    return { target: allocation, address: from };
  }

  /** A ref to an address in this buffer's memory, which may hold another type there. @internal */
  refAt(address: number, type: Layout): BufferRef {
    const offset = address - this.#window.from;
    if (offset % type.size === 0 && sameLayout(type, this.type)) {
      return new BufferRef<Layout>(this, offset / type.size);
    }
    const start = offset % type.size;
    const bytes = this.byteLength - start - ((this.byteLength - start) % type.size);
    const index = (offset - start) / type.size;
    return new BufferRef(this.#borrow(type, within(this.#window, start, bytes)), index);
  }

  /** @internal */
  [keeps](): unknown[] {
    return [this.#window.allocation];
  }

  /** @internal */
  [inspect.custom](): string {
    const state = this.disposed
      ? 'disposed'
      : `${formatBytes(this.byteLength)} of ${this.kind} memory`;
    return `${this.constructor.name}<${this.type.name}>[${grouped(this.length)}] (${state})`;
  }

  /** @internal */
  protected queueFrom(options: StreamOptions): Queue {
    return queueFrom(this.window.allocation.core, options);
  }

  #borrow<U extends Layout>(type: U, window: Window): GpuBuffer<U> {
    return new (this.constructor as typeof GpuBuffer)(type, window);
  }

  #place(length: number, placing: Placing): { queue: Queue; window: Window; signal?: AbortSignal } {
    const [offset = 0, options = {}] = (
      placing.length === 1 && isPlainObject(placing[0]) ? [0, placing[0]] : placing
    ) as [number?, StreamOptions?];
    const queue = this.queueFrom(options);
    if (requireInteger('The offset', offset) + length > this.length) {
      throw new WarpkitError(
        'ARGUMENT',
        `${grouped(length)} elements at offset ${grouped(offset)} do not fit in a buffer of ` +
          `${grouped(this.length)}.`,
      );
    }
    const { size } = this.type;
    const window = within(this.window, offset * size, length * size);
    return { queue, window, signal: options.signal };
  }

  #newArray(): unknown {
    const Typed = typedArrayFor(this.type);
    try {
      if (Typed) return new Typed(this.length);
      return arrayOn(this.type, new Uint8Array(this.byteLength), new Links());
    } catch (cause) {
      throw tooLargeForHost('A read', this.byteLength, cause);
    }
  }

  #destination(into: unknown): HostData {
    const data = HostData.of(into)?.requireType(this.type);
    if (!data) throw refusal('What read fills', 'a typed array or a host array', into);
    if (data.length !== this.length) {
      throw new WarpkitError(
        'ARGUMENT',
        `The buffer has ${grouped(this.length)} elements, but the array to read into has ` +
          `${grouped(data.length)}. Take a subarray of the longer one.`,
      );
    }
    return data;
  }

  #disposedError(): WarpkitError {
    const { allocation } = this.#window;
    let why = 'is disposed';
    if (allocation.core.session.closed) why = 'belongs to a device that has been closed';
    else if (!this.#disposed) why = 'borrows from one that is disposed';
    return new WarpkitError(
      'DISPOSED',
      `The buffer of ${grouped(this.length)} ${this.type.name} ${why}.`,
    );
  }
}

/** Of any realm. */
function isPlainObject(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value) as object | null;
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
