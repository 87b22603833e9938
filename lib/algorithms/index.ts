/** `warpkit/algorithms`: work on whole buffers, of any layout. */
import '../bundling.js';

export type { Args, ArgTypes, ArgValues } from './args.js';
export { compact, prepareCompact } from './compact.js';
export type { Compacted, CompactOptions, PreparedCompact } from './compact.js';
export { histogram, prepareHistogram } from './histogram.js';
export type { HistogramOptions, PreparedHistogram } from './histogram.js';
export type { CustomOperator, Operator } from './operator.js';
export type { CallOptions, Prepared } from './prepared.js';
export { prepareReduce, reduce } from './reduce.js';
export type { PreparedReduce, ReduceOptions } from './reduce.js';
export { prepareScan, scan } from './scan.js';
export type { PreparedScan, ScanOptions } from './scan.js';
export { prepareSort, sort } from './sort.js';
export type { PreparedSort, SortOptions } from './sort.js';
