// A glance at C++ for the names of its kernels and variables. It knows no macros, so it only
// suggests what to ask the compiler, and supplies the names of parameters.
import { withoutComments } from './source-text.js';

export interface Sighting {
  readonly kind: 'kernel' | 'variable';
  /** With its namespaces. */
  readonly name: string;
  readonly paramNames: readonly (string | undefined)[];
  readonly isTemplate: boolean;
  /** Whether it stands under an `#if`. */
  readonly isConditional: boolean;
}

const tokens = /^[ \t]*#.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\d[\w.']*|[\w$]+|::|->|\S/gm;
const isName = (token = ''): boolean => /^[A-Za-z_$]/.test(token);

const attributes = /^(__\w+__|alignas|noexcept|decltype|requires)$/;
const qualifiers = /^(const|volatile|struct|class|enum|union|typename|__restrict|__\w+__)$/;
const typeWords = /^(void|bool|char|short|int|long|float|double|signed|unsigned)$/;

/** A token, or a bracketed run of them with the opening bracket first. */
type Tree = string | Tree[];

/** Nests brackets. Angle brackets count only after a name, and never in a value. */
function nested(flat: readonly string[]): Tree[] {
  const closers: Partial<Record<string, string>> = { '(': ')', '[': ']', '<': '>' };
  const stack: Tree[][] = [['']];
  flat.forEach((token, i) => {
    // A comparison's `<` is never closed.
    while (/^[)\]]$/.test(token) && stack.at(-1)?.[0] === '<') stack.pop();
    const open = stack[stack.length - 1];
    if (token === closers[open[0] as string]) stack.pop();
    else if (token === '(' || token === '[' || (token === '<' && isName(flat[i - 1]))) {
      const group = [token];
      open.push(group);
      stack.push(group);
    } else open.push(token);
  });
  return stack[0].slice(1);
}

function isGroup(tree: Tree | undefined, bracket: string): tree is Tree[] {
  return Array.isArray(tree) && tree[0] === bracket;
}

/** The items of a list, each without its default value or initialiser. */
function items(trees: readonly Tree[]): Tree[][] {
  const list: Tree[][] = [[]];
  for (const tree of trees) {
    if (tree === ',') list.push([]);
    else list[list.length - 1].push(tree);
  }
  return list.map((item) => (item.includes('=') ? item.slice(0, item.indexOf('=')) : item));
}

function withoutAttributes(trees: readonly Tree[]): Tree[] {
  return trees.filter((tree, i) => {
    const before = trees[i - 1];
    return !(isGroup(tree, '(') && typeof before === 'string' && attributes.test(before));
  });
}

/** The name in `const float* x`, `float m[4]` or `float (*rows)[4]`. */
function declaredName(declaration: readonly Tree[], hasType = true): string | undefined {
  const trees = withoutAttributes(declaration);
  const inner = trees.find((tree) => isGroup(tree, '('));
  if (inner) return inner[1] === '*' ? declaredName(inner.slice(1), false) : undefined;
  const words = trees.filter((tree) => typeof tree === 'string').filter((w) => !qualifiers.test(w));
  const last = words.at(-1) ?? '';
  const isType = typeWords.test(last) || words.at(-2) === '::' || (hasType && words.length < 2);
  return isName(last) && !isType ? last : undefined;
}

type Declared = Pick<Sighting, 'kind' | 'name' | 'paramNames'>;

function kernelIn(trees: readonly Tree[]): Declared[] {
  const at = trees.findLastIndex((tree) => isGroup(tree, '('));
  const list = trees[at];
  let first = isGroup(trees[at - 1], '<') ? at - 2 : at - 1;
  const last = first;
  while (trees[first - 1] === '::') first -= 2;
  const name = trees.slice(first, last + 1).join('');
  if (!Array.isArray(list) || !/^[\w$:]+$/.test(name)) return [];
  const isEmpty = list.length === 1 || (list.length === 2 && list[1] === 'void');
  const paramNames = isEmpty ? [] : items(list.slice(1)).map((item) => declaredName(item));
  return [{ kind: 'kernel', name, paramNames }];
}

function variablesIn(trees: readonly Tree[]): Declared[] {
  const declarators = items(trees);
  if (declarators[0].some((tree) => tree === 'operator' || isGroup(tree, '('))) return [];
  return declarators.flatMap((declarator, i) => {
    const name = declaredName(declarator, i === 0);
    return name ? { kind: 'variable', name, paramNames: [] } : [];
  });
}

function declaredBy(statement: readonly string[], end: string): Declared[] {
  const has = (word: string): boolean => statement.includes(word);
  const trees = (): Tree[] => withoutAttributes(nested(statement));
  if (has('__global__')) return end === '{' ? kernelIn(trees()) : [];
  if (has('struct') && end === '{' && !has('=')) return [];
  return has('__device__') || has('__constant__') ? variablesIn(trees()) : [];
}

export function outlineSource(source: string): Sighting[] {
  const sightings: Sighting[] = [];
  const namespaces: string[][] = [];
  let statement: string[] = [];
  let conditions = 0;
  let bodyDepth = 0;
  for (const token of withoutComments(source).match(tokens) ?? []) {
    const directive = /^\s*#\s*(\w*)/.exec(token)?.[1];
    if (directive !== undefined) {
      conditions += Number(directive.startsWith('if')) - Number(directive === 'endif');
    } else if (bodyDepth > 0) {
      bodyDepth += Number(token === '{') - Number(token === '}');
    } else if (token === '}') {
      namespaces.pop();
      statement = [];
    } else if (token !== '{' && token !== ';') {
      statement.push(token);
    } else {
      const keyword = statement.indexOf('namespace');
      if (token === '{' && keyword >= 0)
        namespaces.push(statement.slice(keyword + 1).filter(isName));
      else if (token === '{' && statement.at(-2) === 'extern') namespaces.push([]);
      else if (token === '{') bodyDepth = 1;
      const context = { isTemplate: statement.includes('template'), isConditional: conditions > 0 };
      for (const declared of declaredBy(statement, token)) {
        const name = [...namespaces.flat(), declared.name].join('::');
        sightings.push({ ...declared, ...context, name });
      }
      statement = [];
    }
  }
  return sightings;
}
