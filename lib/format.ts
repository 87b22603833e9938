import { grouped } from './layout/index.js';

const units = ['MiB', 'GiB', 'TiB'];

/** Such as `512 bytes` or `1,572,864 bytes (1.5 MiB)`. */
export function formatBytes(bytes: number): string {
  const exact = `${grouped(bytes)} ${bytes === 1 ? 'byte' : 'bytes'}`;
  if (bytes < 2 ** 20) return exact;
  const power = Math.min(Math.floor(Math.log2(bytes) / 10) - 2, units.length - 1);
  return `${exact} (${Number((bytes / 1024 ** (power + 2)).toFixed(1))} ${units[power]})`;
}
