/** Copying a struct copies its padding, which nothing need have written. */
import { memberAt, type Place } from './place.js';
import type { RawFinding } from './raw-result.js';

/** Of the types that CUDA has built in. */
const LARGEST_ALIGNMENT = 16;
/** The checks see no further than a line. */
const LARGEST_VISIBLE = 64;

/**
 * The checks have said that the bytes are only moved, and how aligned a struct would have to be for
 * them to be its padding. The declared type settles it where there is one.
 */
export function isPadding(finding: RawFinding, place: Place): boolean {
  const { paddingOf, inCopy, address } = finding;
  if (paddingOf > LARGEST_VISIBLE) return false;
  const { type, itemBytes = 0 } = place.shape ?? {};
  const offset = address - place.address;
  if (type && paddingOf <= type.align && memberAt(type, offset % type.size, 1).isPadding) return true;
  if (type && type.size > 1 && !place.isRaw) return false;
  // A struct's alignment divides its size.
  if (!type && itemBytes > 0 && !place.isRaw) {
    return itemBytes % paddingOf === 0 && (inCopy || paddingOf < itemBytes);
  }
  return paddingOf <= LARGEST_ALIGNMENT && inCopy;
}
