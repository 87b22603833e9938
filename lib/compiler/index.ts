/** What the rest of the library uses of the compiler. */
export { cacheUsage, clearCache, type CacheUsage } from './cache.js';
export { compile, compileFileFor, compileFor, type OfflineOptions } from './compile.js';
export { excerpt, formatDiagnostic } from './diagnostics.js';
export { findKernel, findSymbol } from './lookup.js';
export type * from './module.js';
export type { CompileOptions, Target, Verified } from './options.js';
export { applySignature, pointeeAccepts, signatureText } from './signature.js';
export { describeBinary, fitted, type Binary } from './foreign/describe.js';
export { linkFor, type LinkInput } from './link.js';
export { architectureWith, capabilityOf, searchFor } from './architecture.js';
