/** A line of source. `file` is as the PTX's `.file` directive gives it. */
export interface SourceLine {
  readonly file: string;
  readonly line: number;
}

/** Where an instruction came from. */
export interface Origin {
  /** The instruction's opcode with its modifiers, such as `ld.shared.u32`. */
  readonly opcode: string;
  readonly ptxLine: number;
  /** Its own line, then each line where that was inlined. Empty if the PTX has no line info. */
  readonly lines: readonly SourceLine[];
}

/** A static `__shared__` variable, at its place in a block's packed shared memory. */
export interface SharedVariable {
  /** Mangled, as in the PTX. */
  readonly symbol: string;
  readonly offset: number;
  readonly bytes: number;
}

export interface LoweredKernel {
  /** The first instruction that the emulator lacks, and why if its opcode does not say. */
  readonly unsupported?: Origin & { readonly reason?: string };
  readonly sharedVariables: readonly SharedVariable[];
  /** The `extern __shared__` arrays that it uses. All start at `dynamicSharedOffset`. */
  readonly dynamicSharedSymbols: readonly string[];
  readonly dynamicSharedOffset: number;
}

export interface LoweredModule {
  /** What the engine loads. */
  readonly image: Uint8Array;
  /** By entry name. */
  readonly kernels: ReadonlyMap<string, LoweredKernel>;
  /** A pc numbers the instructions of the whole image. */
  originOf(pc: number): Origin;
}
