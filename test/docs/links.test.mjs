import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { allPages, readPage, root } from './pages.mjs';

const proseOf = (page) => readPage(page).replace(/^```[^]*?^```/gm, '');

/** The anchors that GitHub gives to a page's headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function leadsSomewhere(page, link) {
  const [file, anchor] = link.split('#');
  const target = file ? join(dirname(page), file) : page;
  return existsSync(join(root, target)) && (!anchor || anchorsOf(target).includes(anchor));
}

for (const page of allPages) {
  t.test(`the links of ${page} lead somewhere`, async (t) => {
    const prose = proseOf(page).replace(/`[^`]*`/g, '');
    const broken = [...prose.matchAll(/\]\((?!\w+:)([^)\s]+)\)/g)]
      .map(([, link]) => link)
      .filter((link) => !leadsSomewhere(page, link));
    t.strictSame(broken, []);
  });
}
