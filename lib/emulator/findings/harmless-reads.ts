/** The reads of unwritten memory that are no bug. */
import type { Scene } from './draft.js';
import { memberAt, type Place } from './place.js';
import type { RawFinding } from './raw-result.js';

/** Of the types that CUDA has built in. */
const LARGEST_ALIGNMENT = 16;
/** The checks see no further than a line. */
const LARGEST_VISIBLE = 64;

/**
 * Copying a struct copies its padding. The checks have said whether the bytes are only moved, and how aligned a struct would have to be for
 * them to be its padding. The declared type settles it where there is one.
 */
function isPadding({ paddingOf, address }: RawFinding, place: Place, inCopy: boolean): boolean {
  if (paddingOf > LARGEST_VISIBLE) return false;
  const { type, itemBytes = 0 } = place.shape ?? {};
  const offset = address - place.address;
  if (type && paddingOf <= type.align && memberAt(type, offset % type.size, 1).isPadding)
    return true;
  if (type && type.size > 1 && !place.isRaw) return false;
  // A struct's alignment divides its size.
  if (!type && itemBytes > 0 && !place.isRaw) {
    return itemBytes % paddingOf === 0 && (inCopy || paddingOf < itemBytes);
  }
  return paddingOf <= LARGEST_ALIGNMENT && inCopy;
}

export function isHarmless(finding: RawFinding, { places, source }: Scene): boolean {
  const libraries = source.libraryFilesOf(finding.party.path);
  // CUB's scans and sorts read past what they have stored, on purpose, and drop what comes of it.
  const isCubs = libraries.some((file) => /[\\/]cub[\\/](block|warp|thread)[\\/]/.test(file));
  if (isCubs && finding.space === 'shared' && finding.party.role !== 'update') return true;
  // A library's copy goes word by word, whatever the type.
  const inCopy = finding.inCopy || libraries.length > 0;
  return places.holding(finding).some((place) => isPadding(finding, place, inCopy));
}
