/** The part of the runtime that the package exports. Its objects are made by a device. */
export type { Device, ManagedOptions } from './device.js';
export type { BlockConfig, Extent, LaunchConfig } from './launch/config.js';
export type { KernelAttributes } from './launch/function.js';
export type { Occupancy } from './launch/geometry.js';
export type { Kernel } from './launch/kernel.js';
export type { LaunchArguments, RunArguments, Signature } from './launch/signature.js';
export type { MemoryKind } from './memory/block.js';
export type { GpuBuffer } from './memory/buffer.js';
export type { Values } from './memory/host-data.js';
export type { MemoryInfo } from './memory/pool.js';
export type { BufferRef } from './memory/ref.js';
export type { Advice, ManagedBuffer, Side, ViewableBuffer } from './memory/viewable.js';
export type { Module } from './module.js';
export { devices, open, type OpenOptions } from './open.js';
export type { Graph } from './streams/graph.js';
export type { SignalOptions, Stream, StreamEvent, StreamOptions } from './streams/stream.js';
export type { TimeOptions } from './streams/timing.js';
