// Moving 256 MiB between the host and the device.
import { f32, type GpuBuffer } from 'warpkit';
import { medians, milliseconds, type Figure, type Suite } from './harness.js';
import { buildPeer, peersOf, runPeer, runPython } from './peers.js';

const length = 2 ** 26;

export const suite: Suite = {
  needsGpu: true,
  async run(gpu) {
    const host = new Float32Array(length).map((_, i) => i);
    const device = gpu.upload(host);
    const pinned = gpu.pinned(f32, host);
    const c = await runPeer(await buildPeer('driver.cu', gpu.info.arch), 'transfer');
    const cupy = await runPython('runtime.py', 'transfer');

    const figure = async (
      name: string,
      key: string,
      atLeast: number,
      copy: () => unknown,
      copies = 1,
    ): Promise<Figure> => {
      const { time } = await medians(9, { time: () => milliseconds(copy) });
      const value = (copies * device.byteLength) / time / 1e6;
      const peers = peersOf({ C: c[key], CuPy: cupy[key] });
      return { name, unit: 'GB/s', value, peers, goal: { atLeast } };
    };
    /** One copy shows the cost of waking the event loop; several show the rate itself. */
    const queued = (name: string, key: string, to: GpuBuffer, from: GpuBuffer, copies: number) => {
      const copy = (): Promise<void> => {
        for (let i = 0; i < copies; i++) to.copyFrom(from);
        return gpu.sync();
      };
      return figure(`${name}, ${copies} to a wait`, `${key}${copies}`, 0.95, copy, copies);
    };
    return [
      await figure('write a Float32Array', 'upload', 3, () => device.write(host)),
      await figure('writeAsync a Float32Array', 'upload', 3, () => device.writeAsync(host)),
      await figure('read into a Float32Array', 'download', 2, () => device.read(host)),
      await queued('pinned to device', 'fromPinned', device, pinned, 1),
      await queued('pinned to device', 'fromPinned', device, pinned, 8),
      await queued('device to pinned', 'toPinned', pinned, device, 1),
      await queued('device to pinned', 'toPinned', pinned, device, 8),
    ];
  },
};
