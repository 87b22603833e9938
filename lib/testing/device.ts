import type { EmulatorOptions } from '../emulator/options.js';
import type { Device } from '../runtime/device.js';
import { deviceFromEnvironment, open } from '../runtime/open.js';

/**
 * A new emulator, or the GPU that `WARPKIT_DEVICE` names. Unlike `open()`, it never picks a GPU by
 * itself, so a test does not lose its checks on a machine that has one.
 */
export function testDevice(options: EmulatorOptions = {}): Device {
  return open({ device: deviceFromEnvironment() ?? 'emulator', ...options });
}
