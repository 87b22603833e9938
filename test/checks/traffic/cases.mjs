// The launches of probes.cu: a kernel, and the item that each lane of its one warp accesses.

/** A number from 0 up to `limit` that depends only on `seed` and `lane`. */
function scatter(seed, lane, limit) {
  let x = Math.imul(seed * 32 + lane + 1, 0x9e3779b1);
  x = Math.imul(x ^ (x >>> 15), 0x85ebca6b);
  return ((x ^ (x >>> 13)) >>> 0) % limit;
}

const patterns = {
  'stride 1': (lane) => lane,
  'stride 2': (lane) => 2 * lane,
  'stride 3': (lane) => 3 * lane,
  'stride 8': (lane) => 8 * lane,
  'stride 32': (lane) => 32 * lane,
  broadcast: () => 5,
  'two items in one bank': (lane) => (lane & 1) * 128,
  'scatter 1': (lane) => scatter(1, lane, 1024),
  'scatter 2': (lane) => scatter(2, lane, 40),
  'half the lanes, stride 16': (lane) => (lane & 1 ? -1 : 8 * lane),
};

/** Wide accesses are served a part of the warp at a time, so it matters which lanes meet. */
const widePatterns = {
  'offset by 1': (lane) => lane + 1,
  'pairs, stride 1': (lane) => lane >> 1,
  'pairs, stride 2': (lane) => 2 * (lane >> 1),
  'pairs 2 apart, stride 1': (lane) => (lane >> 2) * 2 + (lane & 1),
  'pairs 2 apart, stride 4': (lane) => 4 * ((lane >> 2) * 2 + (lane & 1)),
  'pairs, scatter': (lane) => scatter(3, lane >> 1, 1024),
  'pairs in one half only': (lane) => (lane < 16 ? 2 * (lane >> 1) : 64 + lane),
  'quarters broadcast, one bank': (lane) => 32 * (lane >> 3),
  'halves broadcast, one bank': (lane) => 32 * (lane >> 4),
  'repeats every 4': (lane) => lane & 3,
  'repeats every 8, stride 2': (lane) => 2 * (lane & 7),
  'first 8 lanes, stride 2': (lane) => (lane < 8 ? 2 * lane : -1),
  'first 16 lanes, stride 1': (lane) => (lane < 16 ? lane : -1),
  'first 16 lanes, stride 4': (lane) => (lane < 16 ? 4 * lane : -1),
  'one lane': (lane) => (lane === 9 ? 3 : -1),
  'lanes 0 and 16, one bank': (lane) => (lane % 16 === 0 ? 2 * lane : -1),
  'a scattered third of the lanes': (lane) => (scatter(4, lane, 3) ? -1 : scatter(5, lane, 1024)),
};

const lanes = [...Array(32).keys()];

function probes(bytes, chosen) {
  return ['load', 'store'].flatMap((verb) =>
    Object.entries(chosen).map(([name, itemOf]) => ({
      name: `${verb} ${bytes}: ${name}`,
      kernel: `${verb}${bytes}`,
      items: lanes.map(itemOf),
    })),
  );
}

const wholeKernels = [
  'transpose_square',
  'transpose_padded',
  'transpose_doubles',
  'interleaved_sum',
];

export const DATA_WORDS = 4096;

export const cases = [
  ...wholeKernels.map((kernel) => ({ name: kernel, kernel, items: lanes })),
  ...[4, 8, 16].flatMap((bytes) => probes(bytes, patterns)),
  ...[8, 16].flatMap((bytes) => probes(bytes, widePatterns)),
];
