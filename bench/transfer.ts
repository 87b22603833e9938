// Moving 256 MiB between the host and the device.
import { f32 } from 'warpkit';
import { medians, milliseconds, type Suite } from './harness.js';
import { buildPeer, peersOf, runPeer, runPython } from './peers.js';

const length = 2 ** 26;

export const suite: Suite = {
  needsGpu: true,
  async run(gpu) {
    const host = new Float32Array(length).map((_, i) => i);
    const device = gpu.upload(host);
    const pinned = gpu.pinned(f32, host);
    const rate = async (copy: () => unknown): Promise<number> => {
      const gigabytesPerSecond = async () => device.byteLength / (await milliseconds(copy)) / 1e6;
      return (await medians(9, { gigabytesPerSecond })).gigabytesPerSecond;
    };
    const ours = {
      upload: await rate(() => device.write(host)),
      uploadAsync: await rate(() => device.writeAsync(host)),
      download: await rate(() => device.read(host)),
      pinnedUpload: await rate(() => (device.copyFrom(pinned), gpu.sync())),
      pinnedDownload: await rate(() => (pinned.copyFrom(device), gpu.sync())),
    };
    const c = await runPeer(await buildPeer('driver.cu', gpu.info.arch), 'transfer');
    const cupy = await runPython('runtime.py', 'transfer');
    const figure = (name: string, value: number, key: string, atLeast: number) => ({
      name,
      unit: 'GB/s',
      value,
      peers: peersOf({ C: c[key], CuPy: cupy[key] }),
      goal: { atLeast },
    });
    return [
      figure('write a Float32Array', ours.upload, 'upload', 3),
      figure('writeAsync a Float32Array', ours.uploadAsync, 'upload', 3),
      figure('read into a Float32Array', ours.download, 'download', 2),
      figure('pinned to device', ours.pinnedUpload, 'pinnedUpload', 0.95),
      figure('device to pinned', ours.pinnedDownload, 'pinnedDownload', 0.95),
    ];
  },
};
