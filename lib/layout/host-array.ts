import { inspect, type InspectOptions } from 'node:util';
import { WarpkitError } from '../errors.js';
import { show } from '../validate.js';
import { bulkReaderFor, bulkWriterFor, readerFor, wholeWriterFor } from './codec.js';
import { readColumns, writeColumns, type Columns, type ColumnsInput } from './columns.js';
import type { Reader, Writer } from './generate.js';
import type { Infer, Input } from './infer.js';
import { assertLayout, type Layout } from './layout.js';
import { Links } from './links.js';
import { liveValue, type LiveMemory } from './live.js';
import { sameLayout } from './structure.js';
import { elementOf } from './typed-arrays.js';
import { grouped } from './wording.js';

/** Values of one layout in host memory, laid out byte for byte as a kernel sees them. */
export class HostArray<T extends Layout = Layout> implements Iterable<Infer<T>> {
  readonly type: T;
  readonly length: number;
  /** Not private, or `assert.deepEqual` would pass any two of one type and length. @internal */
  readonly memory: Uint8Array;
  readonly #view: DataView;
  readonly #links: Links;
  #read: Reader<Infer<T>> | undefined;
  #write: Writer | undefined;
  #live: LiveMemory | undefined;

  /** @internal */
  constructor(type: T, bytes: Uint8Array, links: Links) {
    this.type = type;
    this.length = bytes.length / type.size;
    this.memory = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#links = links;
  }

  /** The same memory, as bytes. */
  get bytes(): Uint8Array {
    this.#attachedView();
    return this.memory;
  }

  get byteLength(): number {
    return this.length * this.type.size;
  }

  /** @internal */
  get links(): Links {
    return this.#links;
  }

  /** A plain copy of one element. */
  get(index: number): Infer<T> {
    this.#read ??= readerFor(this.type);
    return this.#read(this.#attachedView(), this.#offsetOf(index), this.#links);
  }

  /** Replaces one element. If the value is refused, nothing has changed. */
  set(index: number, value: Input<T>): void {
    this.#write ??= wholeWriterFor(this.type);
    this.#write(this.#attachedView(), this.#offsetOf(index), value, this.#links, index);
  }

  /** One element, live: `a.at(i).origin.x = 1` writes through. A negative index counts from the end. */
  at(index: number): Infer<T> {
    const from = index < 0 && index >= -this.length ? index + this.length : index;
    this.#live ??= { view: () => this.#attachedView(), links: this.#links };
    return liveValue(this.type, this.#live, this.#offsetOf(from), `[${from}]`) as Infer<T>;
  }

  /** The elements `[begin, end)`, on the same memory. Indices work as a typed array's do. */
  subarray(begin = 0, end = this.length): HostArray<T> {
    const from = this.#clamp(begin) * this.type.size;
    const to = this.#clamp(end) * this.type.size;
    return new HostArray(this.type, this.bytes.subarray(from, to), this.#links.at(from));
  }

  /** Plain copies of all the elements. */
  toArray(): Infer<T>[] {
    return bulkReaderFor(this.type)(this.#attachedView(), this.length, this.#links) as Infer<T>[];
  }

  /** Copies each field out into a typed array of its own. With `into`, fills just those arrays. */
  toColumns(): Columns<T>;
  toColumns<C extends ColumnsInput<T>>(into: C): C;
  toColumns(into?: unknown): unknown {
    return readColumns(this.type, this.bytes, into);
  }

  /** Fills fields from one typed array each. Fields left out keep their values. */
  setColumns(columns: ColumnsInput<T>): void {
    writeColumns(this.type, this.bytes, columns);
  }

  /** @internal */
  toJSON(): Infer<T>[] {
    return this.toArray();
  }

  *[Symbol.iterator](): IterableIterator<Infer<T>> {
    for (let i = 0; i < this.length; i++) yield this.get(i);
  }

  /** @internal */
  get [Symbol.toStringTag](): string {
    return 'HostArray';
  }

  /** @internal */
  [inspect.custom](depth: number | null, options: InspectOptions): string {
    const heading = `HostArray<${this.type.name}>(${this.length})`;
    if (this.#detached()) return `${heading} [ detached ]`;
    if (depth !== null && depth < 0) return `[${heading}]`;
    // Only the elements shown are read; inspect counts the rest from the length.
    const shown = this.subarray(0, options.maxArrayLength ?? this.length).toArray();
    shown.length = Math.min(this.length, 2 ** 32 - 1);
    return `${heading} ${inspect(shown, { ...options, depth })}`;
  }

  #detached(): boolean {
    return this.memory.length === 0 && this.length > 0;
  }

  #attachedView(): DataView {
    if (!this.#detached()) return this.#view;
    throw new WarpkitError(
      'DISPOSED',
      `This host array of ${this.type.name} is detached: its buffer was disposed, or its memory ` +
        'was handed to a kernel or transferred. If the buffer is alive, take .view again.',
    );
  }

  #offsetOf(index: number): number {
    if (Number.isInteger(index) && index >= 0 && index < this.length) return index * this.type.size;
    throw new WarpkitError(
      'ARGUMENT',
      `Index ${show(index)} is not in a host array of ${grouped(this.length)} ${this.type.name}.`,
    );
  }

  #clamp(index: number): number {
    if (!Number.isInteger(index) && Math.abs(index) !== Infinity) {
      throw new WarpkitError('ARGUMENT', `subarray takes integers, but was given ${show(index)}.`);
    }
    return index < 0 ? Math.max(0, this.length + index) : Math.min(index, this.length);
  }
}

function zeroed<T extends Layout>(type: T, length: number, links = new Links()): HostArray<T> {
  if (!Number.isSafeInteger(length) || length < 0) {
    throw new WarpkitError(
      'ARGUMENT',
      `The length of a host array must be an integer from 0 up, but is ${show(length)}.`,
    );
  }
  let bytes: Uint8Array;
  try {
    bytes = new Uint8Array(length * type.size);
  } catch (cause) {
    throw new WarpkitError(
      'OUT_OF_MEMORY',
      `Node cannot make one array of ${grouped(length * type.size)} bytes, for ` +
        `${grouped(length)} ${type.name}. Work on it in parts.`,
      { cause },
    );
  }
  return new HostArray(type, bytes, links);
}

function listOf(values: unknown): ArrayLike<unknown> {
  if (Array.isArray(values)) return values as unknown[];
  if (typeof values === 'object' && values !== null) {
    if (elementOf(values) !== undefined) return values as ArrayLike<unknown>;
    if (Symbol.iterator in values) return [...(values as Iterable<unknown>)];
    if ('length' in values) return values as ArrayLike<unknown>;
  }
  throw new WarpkitError(
    'ARGUMENT',
    `Expected a length or an array of values, but was given ${show(values)}.`,
  );
}

/** A new host array: `length` zeroed elements, or a copy of `values`. */
export function hostArray<T extends Layout>(
  type: T,
  lengthOrValues: number | Iterable<Input<T>> | ArrayLike<Input<T>>,
): HostArray<T> {
  assertLayout(type, 'The type of a host array');
  const source: unknown = lengthOrValues;
  if (typeof source === 'number') return zeroed(type, source);
  if (source instanceof HostArray && sameLayout((source as HostArray).type, type)) {
    const copy = zeroed(type, source.length, new Links(source.links.resolve));
    copy.bytes.set(source.bytes);
    copy.links.copy(source.links, 0, 0, source.byteLength);
    return copy;
  }
  const values = listOf(source);
  const result = zeroed(type, values.length);
  bulkWriterFor(type)(new DataView(result.bytes.buffer), values, result.links);
  return result;
}
