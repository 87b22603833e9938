export { WarpkitError } from './errors.js';
export type { Diagnostic, ErrorCode, Finding, FindingKind, FindingSite } from './errors.js';
export * from './layout/public.js';
export { compile } from './compiler/index.js';
export type { CompiledModule, CompileOptions, OfflineOptions, Param } from './compiler/index.js';
