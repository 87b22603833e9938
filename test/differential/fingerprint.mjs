import { createHash } from 'node:crypto';

/** A short digest of text or of a typed array. */
export const fingerprint = (data) => createHash('sha256').update(data).digest('hex').slice(0, 8);
