// What a call costs: launching, waiting, replaying a graph, allocating.
import { f32 } from 'warpkit';
import { median, milliseconds, type Suite } from './harness.js';
import { benchFile, buildPeer, peersOf, runPeer, runPython, type PeerFigures } from './peers.js';

const turns = 9;

export const suite: Suite = {
  needsGpu: true,
  async run(gpu) {
    const program = await buildPeer('driver.cu', gpu.info.arch);
    const saxpy = (await gpu.compileFile(benchFile('kernels/saxpy.cu'))).kernel('saxpy');
    const [x, y] = [gpu.zeros(f32, 32), gpu.zeros(f32, 32)];
    const launch = (count: number): void => {
      for (let i = 0; i < count; i++) saxpy.launch({ grid: 1, block: 32 }, y, x, 2, 32);
    };
    const graph = gpu.capture(() => launch(100));

    /** Batches are short enough that the driver's queue never fills. */
    const microseconds = async (count: number, batch: (count: number) => unknown) => {
      const times = [];
      for (let round = 0; round <= 41; round++) {
        times.push((1000 * (await milliseconds(() => batch(count)))) / count);
        await gpu.sync();
      }
      return median(times.slice(1));
    };
    const measure = async (): Promise<PeerFigures> => ({
      launch: await microseconds(500, launch),
      run: await microseconds(200, async (count) => {
        for (let i = 0; i < count; i++) await saxpy.run({ grid: 1, block: 32 }, y, x, 2, 32);
      }),
      graph: await microseconds(10, async (count) => {
        for (let i = 0; i < count; i++) await graph.run();
      }),
      allocate: await microseconds(2000, (count) => {
        for (let i = 0; i < count; i++) gpu.alloc(f32, 2 ** 18).dispose();
      }),
    });

    // One process differs from the next by more than we differ from C, so the two take turns.
    const ours: PeerFigures[] = [];
    const theirs: PeerFigures[] = [];
    for (let turn = 0; turn < turns; turn++) {
      ours.push(await measure());
      theirs.push(await runPeer(program, 'launch'));
    }
    const cupy = await runPython('runtime.py', 'launch');
    const middle = (runs: PeerFigures[], key: string) => median(runs.map((run) => run[key] ?? NaN));
    const besideC = (name: string, key: string, atMost: number) => ({
      name,
      unit: 'µs',
      value: middle(ours, key),
      peers: peersOf({ C: middle(theirs, key), CuPy: cupy[key] }),
      goal: { atMost },
    });
    return [
      besideC('launch, 4 arguments', 'launch', 1.15),
      besideC('await run', 'run', 1.6),
      besideC('await a graph of 100 kernels', 'graph', 1.1),
      {
        name: 'allocate and dispose 1 MiB',
        unit: 'µs',
        value: middle(ours, 'allocate'),
        peers: peersOf({ "CuPy's pool": cupy.allocate, 'cupy.empty': cupy.array }),
        goal: { atMost: 1.5 },
      },
    ];
  },
};
