import { nativeDriver, type DriverTable } from './native.js';

export type DeviceKind = 'cuda' | 'emulator';

export type Dim3 = readonly [x: number, y: number, z: number];

/** What a device is, and its limits. Sizes are in bytes. */
export interface DeviceInfo {
  readonly kind: DeviceKind;
  /** What `open({ device })` takes to get it. */
  readonly device: number | 'emulator';
  readonly name: string;
  /** Such as `sm_90`. */
  readonly arch: string;
  /** The newest CUDA that the driver supports, such as `13.0`. */
  readonly driverVersion: string;
  readonly totalMemory: number;
  readonly multiprocessors: number;
  readonly warpSize: number;
  readonly maxThreadsPerBlock: number;
  readonly maxThreadsPerMultiprocessor: number;
  readonly maxBlock: Dim3;
  readonly maxGrid: Dim3;
  /** Static and dynamic together. warpkit opts in to more than 48 KiB when a launch needs it. */
  readonly maxSharedBytesPerBlock: number;
  readonly managedMemory: boolean;
  /** Whether the host may touch managed memory while any kernel runs. */
  readonly concurrentManagedAccess: boolean;
  readonly cooperativeLaunch: boolean;
  readonly clusterLaunch: boolean;
}

/** Values of `CUdevice_attribute`. */
const attributes = {
  maxThreadsPerBlock: 1,
  blockX: 2,
  blockY: 3,
  blockZ: 4,
  gridX: 5,
  gridY: 6,
  gridZ: 7,
  defaultSharedBytes: 8,
  warpSize: 10,
  multiprocessors: 16,
  maxThreadsPerMultiprocessor: 39,
  major: 75,
  minor: 76,
  managedMemory: 83,
  concurrentManagedAccess: 89,
  cooperativeLaunch: 95,
  optInSharedBytes: 97,
  clusterLaunch: 120,
};

export function describeDevice(kind: DeviceKind, table: DriverTable, ordinal: number): DeviceInfo {
  const driver = nativeDriver();
  const found = driver.describeDevice(table, ordinal, attributes);
  const version = driver.driverVersion(table);
  return Object.freeze({
    kind,
    device: kind === 'cuda' ? ordinal : kind,
    name: found.name,
    arch: `sm_${found.major}${found.minor}`,
    driverVersion: `${Math.floor(version / 1000)}.${(version % 1000) / 10}`,
    totalMemory: found.totalMemory,
    multiprocessors: found.multiprocessors,
    warpSize: found.warpSize,
    maxThreadsPerBlock: found.maxThreadsPerBlock,
    maxThreadsPerMultiprocessor: found.maxThreadsPerMultiprocessor,
    maxBlock: Object.freeze([found.blockX, found.blockY, found.blockZ] as const),
    maxGrid: Object.freeze([found.gridX, found.gridY, found.gridZ] as const),
    maxSharedBytesPerBlock: Math.max(found.optInSharedBytes, found.defaultSharedBytes),
    managedMemory: found.managedMemory !== 0,
    concurrentManagedAccess: found.concurrentManagedAccess !== 0,
    cooperativeLaunch: found.cooperativeLaunch !== 0,
    clusterLaunch: found.clusterLaunch !== 0,
  });
}
