import { refusal } from '../validate.js';
import type { Target } from './options.js';

/** 90 for `sm_90`, `sm_90a` and `compute_90`. */
export function capabilityOf(arch: unknown): number {
  const digits = typeof arch === 'string' ? /^(?:sm|compute)_(\d{2,3})[af]?$/.exec(arch) : null;
  if (!digits) throw refusal('arch', "an architecture such as 'sm_90' or 'compute_90'", arch);
  return Number(digits[1]);
}

/**
 * What to ask of an NVRTC that knows the architectures `known`. For a card that is newer than it,
 * that is PTX for the newest one it knows, which the driver compiles on loading.
 */
export function architectureFor(target: Target, known: readonly number[]): string | undefined {
  const capability = capabilityOf(target.arch);
  if (known.includes(capability)) return target.arch;
  const hasDevice = target.driverVersion !== undefined || target.emulator;
  const nearest = known.findLast((it) => it < capability);
  return hasDevice && nearest !== undefined ? `compute_${nearest}` : undefined;
}

export function virtualOf(arch: string): string {
  return arch.replace('sm_', 'compute_');
}
