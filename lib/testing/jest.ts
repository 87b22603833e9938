/** `import 'warpkit/jest'` adds warpkit's matchers to Jest's `expect`. */
/* eslint-disable @typescript-eslint/no-empty-object-type, @typescript-eslint/no-namespace --
   Jest's types are extended by merging into its interfaces. */
import { expect } from '@jest/globals';
import { matchers, type WarpkitMatchers } from './verdicts.js';

// Jest answers an import of @jest/globals itself, installed or not, with or without its globals.
expect.extend(matchers);

declare global {
  namespace jest {
    interface Matchers<R> extends WarpkitMatchers<R> {}
  }
}

declare module 'expect' {
  interface Matchers<R> extends WarpkitMatchers<R> {}
}
