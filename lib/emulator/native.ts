// The addon's `emulator` part (native/emulator/bindings.cc).
import { addonPart } from '../addon.js';
import type { DriverTable, Handle } from '../driver/native.js';
import type { EmulatorSettings } from './options.js';

export type PlugHandle = Handle<'plug'>;
export type WatchHandle = Handle<'watch'>;

export interface NativeEmulator {
  table(): DriverTable;
  /** Adds a device to the table's driver. Its kernels end when it is unplugged or collected. */
  plugIn(settings: EmulatorSettings): PlugHandle;
  unplug(plug: PlugHandle): void;
  ordinalOf(plug: PlugHandle): number;

  /** `windows` has an address and a length for each. Without it, the launch is not checked. */
  watchNextLaunch(windows: number[] | undefined, stats: boolean): WatchHandle;
  /** One for each run of the launch that had anything to report. */
  takeResults(watch: WatchHandle): string[];
}

export function nativeEmulator(): NativeEmulator {
  return addonPart('emulator') as NativeEmulator;
}
