/** `import 'warpkit/vitest'` adds warpkit's matchers to Vitest's `expect`. */
import { expect } from 'vitest';
import { matchers, type WarpkitMatchers } from './verdicts.js';

expect.extend(matchers);

declare module 'vitest' {
  /* eslint-disable-next-line @typescript-eslint/no-empty-object-type,
     @typescript-eslint/no-explicit-any -- It has to repeat Vitest's own declaration. */
  interface Assertion<T = any> extends WarpkitMatchers<T> {}
}
