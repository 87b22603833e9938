// wk::block's reduce and scan beside CUB's block forms, on a full GPU.
import { join } from 'node:path';
import { f32, scratch, shared, u32 } from 'warpkit';
import { medians, type Figure, type Suite } from './harness.js';

const THREADS = 256;
const BLOCKS = 16_384;
const CALLS = 256;
const TYPES = [u32, f32];

const Work = shared('Work', { scratch: scratch(u32) });

const CONTESTS: { name: string; ours: string; peers: Record<string, string> }[] = [
  { name: 'reduce_to_first', ours: 'our_reduce', peers: { CUB: 'cub_reduce' } },
  {
    name: 'reduce',
    ours: 'our_reduce_to_all',
    peers: { 'CUB and a broadcast': 'cub_reduce_to_all' },
  },
  {
    name: 'exclusive_scan',
    ours: 'our_scan',
    peers: { 'CUB raking': 'cub_scan', 'CUB warp scans': 'cub_warp_scans' },
  },
];

export const suite: Suite = {
  needsGpu: true,
  async run(gpu) {
    const names = CONTESTS.flatMap(({ ours, peers }) => [ours, ...Object.values(peers)]);
    const module = await gpu.compileFile(
      join(__dirname, '..', '..', 'bench', 'block-algorithms.cu'),
      {
        types: [Work],
        defines: { THREADS },
        kernels: TYPES.flatMap((type) => names.map((name) => `${name}<${type.cpp}>`)),
      },
    );
    const values = Array.from({ length: BLOCKS * THREADS }, () => Math.floor(Math.random() * 1000));
    const figures: Figure[] = [];
    for (const type of TYPES) {
      using data = gpu.upload(type, values);
      const timer = (name: string) => (): Promise<number> => {
        const kernel = module.kernel(`${name}<${type.cpp}>`);
        return gpu.time(() => kernel.launch({ grid: BLOCKS, block: THREADS }, data, CALLS));
      };
      const ms = await medians(3, Object.fromEntries(names.map((name) => [name, timer(name)])));
      for (const { name, ours, peers } of CONTESTS) {
        figures.push({
          name: `wk::block::${name}, ${THREADS} ${type.name}`,
          unit: 'ms',
          value: ms[ours],
          // The goal is held against the first peer, so that is the fastest.
          peers: Object.entries(peers)
            .map(([label, kernel]) => ({ name: label, value: ms[kernel] }))
            .sort((a, b) => a.value - b.value),
          goal: { atMost: 1.05 },
        });
      }
    }
    return figures;
  },
};
