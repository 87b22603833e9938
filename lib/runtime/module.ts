import { inspect } from 'node:util';
import {
  applySignature,
  findKernel,
  findSymbol,
  signatureText,
  type CompiledModule,
  type KernelInfo,
} from '../compiler/index.js';
import type { Image } from '../driver/backend.js';
import { nativeDriver, type ModuleHandle } from '../driver/native.js';
import { WarpkitError, type Diagnostic } from '../errors.js';
import type { Layout } from '../layout/index.js';
import type { Core } from './core.js';
import { Kernel, type Code } from './launch/kernel.js';
import type { Signature } from './launch/signature.js';
import { Allocation } from './memory/allocation.js';
import { GpuBuffer } from './memory/buffer.js';
import { bufferOn } from './memory/create.js';
import type { Access } from './memory/window.js';
import { Uses } from './streams/uses.js';

/** A module on the device. Its kernels, its variables and the graphs that use it keep it there. */
class LoadedCode implements Code {
  /** The variables that have been asked for, by symbol. */
  readonly variables = new Map<string, Allocation>();
  /** Stands for the code and for all its variables, any of which a kernel may use. */
  private readonly everything: Access;
  private readonly uses = new Uses();

  constructor(
    readonly core: Core,
    readonly image: Image,
    readonly handle: ModuleHandle,
    readonly hasVariables: boolean,
  ) {
    const all = { address: 0, bytes: Number.MAX_SAFE_INTEGER, uses: this.uses, lender: this };
    this.everything = { window: new Allocation(core, 'device', all).whole, writes: false };
  }

  addAccesses(accesses: Access[]): void {
    this.requireAlive();
    if (!this.hasVariables && !this.core.scheduler.recording) return;
    accesses.push(this.everything);
    for (const { whole } of this.variables.values())
      accesses.push({ window: whole, writes: false });
  }

  requireAlive(): void {
    this.core.session.requireUsable();
    if (this.disposed) throw new WarpkitError('DISPOSED', 'The module is disposed.');
  }

  get disposed(): boolean {
    return this.everything.window.allocation.disposed;
  }

  variable(symbol: string, type: Layout): Allocation {
    let allocation = this.variables.get(symbol);
    if (!allocation) {
      const [address, bytes] = this.core.session.calls.moduleSymbol(this.handle, symbol);
      const memory = { address, bytes, uses: this.uses, lender: this };
      allocation = new Allocation(this.core, 'device', memory);
      bufferOn(type, allocation);
      this.variables.set(symbol, allocation);
    }
    return allocation;
  }

  dispose(): void {
    this.core.scheduler.epoch++;
    for (const allocation of this.variables.values()) allocation.dispose();
    this.everything.window.allocation.dispose();
  }

  /** Unloads the code once no transfer or graph holds any part of it. */
  takeBack(): void {
    const parts = [this.everything.window.allocation, ...this.variables.values()];
    if (!parts.every(({ released }) => released)) return;
    const release = (): void => nativeDriver().releaseModule(this.handle);
    // Unloading asks every stream how far it is, and that would spoil a capture.
    if (this.core.scheduler.recording) queueMicrotask(release);
    else release();
  }
}

export async function loadModule(core: Core, compiled: CompiledModule): Promise<Module> {
  const { session, scheduler } = core;
  session.requireUsable();
  const image = await session.backend.prepare(compiled);
  const entries = compiled.kernels.map(({ entry }) => entry).filter((it) => !image.refusal(it));
  const handle = await session.calls
    .loadModule(session.handle, image.bytes, entries)
    .catch((error: unknown) => {
      throw session.translate(error);
    });
  const code = new LoadedCode(core, image, handle, compiled.symbols.length > 0);
  if (!session.usable) code.dispose();
  session.requireUsable();
  session.own(handle, nativeDriver().releaseModule);
  if (compiled.ptx?.includes('vprintf') ?? true) scheduler.flushesOutput = true;
  return new Module(code, compiled, entries);
}

/** Compiled code on a device. */
export class Module {
  readonly #code: LoadedCode;
  readonly #compiled: CompiledModule;
  readonly #entries: readonly string[];
  readonly #kernels = new Map<KernelInfo, Kernel>();

  /** @internal */
  constructor(code: LoadedCode, compiled: CompiledModule, entries: readonly string[]) {
    this.#code = code;
    this.#compiled = compiled;
    this.#entries = entries;
  }

  /** Undefined for a module that was loaded as machine code alone. */
  get ptx(): string | undefined {
    return this.#compiled.ptx;
  }

  /** The names of its kernels. */
  get kernels(): string[] {
    return this.#compiled.kernels.map(({ name }) => name);
  }

  get warnings(): readonly Diagnostic[] {
    return this.#compiled.warnings;
  }

  /** A declared signature types the launch's arguments, and is checked against the compiled one. */
  kernel<const S extends Signature = Signature>(name: string, signature?: S): Kernel<S> {
    this.#code.requireAlive();
    const info = findKernel(this.#compiled, name);
    const refusal = this.#code.image.refusal(info.entry);
    if (refusal) throw refusal;
    if (signature !== undefined) return this.#bind(applySignature(info, signature));
    const kernel = this.#kernels.get(info) ?? this.#bind(info);
    this.#kernels.set(info, kernel);
    return kernel;
  }

  /** A `__device__` or `__constant__` variable, as a buffer of `type` that borrows its memory. */
  symbol<T extends Layout>(name: string, type: T): GpuBuffer<T> {
    this.#code.requireAlive();
    const { symbol } = findSymbol(this.#compiled, name, type);
    return new GpuBuffer(type, this.#code.variable(symbol, type).whole);
  }

  /** Unloads it once its queued work has finished. A module that is dropped goes by itself. */
  dispose(): void {
    this.#code.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  [inspect.custom](): string {
    const kernels = this.#compiled.kernels.map((kernel) => `\n  ${signatureText(kernel)}`);
    return `Module ${this.#compiled.name}${kernels.join('')}`;
  }

  #bind<S extends Signature>(info: KernelInfo): Kernel<S> {
    const slot = nativeDriver().functionSlot(this.#code.handle, this.#entries.indexOf(info.entry));
    return new Kernel(this.#code, slot, info);
  }
}
