export { WarpkitError } from './errors.js';
export type { Diagnostic, ErrorCode, Finding, FindingKind, FindingSite } from './errors.js';
export * from './layout/public.js';
