import { BodyParser, parseFile, skipStatement } from './body.js';
import {
  parseAttributes,
  parseDeclaration,
  parseParameter,
  seesDeclaration,
} from './declarations.js';
import { parseCount } from './expressions.js';
import { Scanner } from './scanner.js';
import type { FunctionDefinition, Linkage, PtxModule, Variable } from './syntax.js';

const LINKAGES = new Map<string, Linkage>([
  ['.visible', 'visible'],
  ['.weak', 'weak'],
  ['.common', 'weak'],
  ['.extern', 'extern'],
]);

/** Throws `COMPILE`, with the line, for anything that is not PTX. */
export function parsePtx(text: string): PtxModule {
  const scanner = new Scanner(text);
  const files = new Map<number, string>();
  const aliases = new Map<string, string>();
  const variables: Variable[] = [];
  const functions: FunctionDefinition[] = [];
  const name = (): string => scanner.expectKind('word', 'a name');
  let addressSize = 32;

  scanner.expect('.version');
  scanner.expectKind('number', 'a version');
  while (!scanner.at('end')) {
    if (scanner.accept('.target')) scanner.separated(name);
    else if (scanner.accept('.address_size')) addressSize = parseCount(scanner);
    else if (scanner.accept('.file')) parseFile(scanner, files);
    else if (scanner.accept('.pragma')) skipStatement(scanner);
    else if (scanner.accept('.section')) {
      scanner.take();
      scanner.skipSection();
    } else if (scanner.accept('.alias')) {
      const alias = name();
      scanner.expect(',');
      aliases.set(alias, name());
    } else if (!scanner.accept(';')) {
      const linkage = LINKAGES.get(scanner.text) ?? 'internal';
      if (linkage !== 'internal') scanner.take();
      if (!seesDeclaration(scanner)) functions.push(parseFunction(scanner, linkage, files));
      else for (const variable of parseDeclaration(scanner, linkage)) variables.push(variable);
    }
  }
  return { addressSize, files, variables, functions, aliases };
}

function parseFunction(
  scanner: Scanner,
  linkage: Linkage,
  files: Map<number, string>,
): FunctionDefinition {
  const ptxLine = scanner.line;
  const isKernel = scanner.accept('.entry');
  if (!isKernel && !scanner.accept('.func')) throw scanner.expected('a function or a variable');
  if (scanner.accept('.attribute')) parseAttributes(scanner);
  const list = (): Variable[] =>
    scanner.accept('(') ? scanner.enclosed(')', () => parseParameter(scanner)) : [];
  const results = isKernel ? [] : list();
  const name = scanner.expectKind('word', "a function's name");
  const parameters = list();

  const directives = new Map<string, number[]>();
  while (scanner.at('directive')) {
    const directive = scanner.take().slice(1);
    if (directive === 'pragma') skipStatement(scanner);
    else
      directives.set(
        directive,
        scanner.at('number') ? scanner.separated(() => parseCount(scanner)) : [],
      );
  }
  const body = scanner.accept(';') ? undefined : new BodyParser(scanner, files).parseBlock();
  return { name, isKernel, linkage, results, parameters, directives, body, ptxLine };
}
