/** Constant expressions, which have C's operators and are evaluated as they are read. */
import { floatLiteral, integerLiteral, numberOf } from './literals.js';
import type { Scanner } from './scanner.js';
import type { Literal } from './syntax.js';

interface Operator {
  readonly precedence: number;
  readonly integers: (a: bigint, b: bigint) => bigint | boolean;
  readonly floats?: (a: number, b: number) => number | boolean;
}

const unsigned = (value: bigint): bigint => BigInt.asUintN(64, value);

function comparison(
  precedence: number,
  test: (a: bigint | number, b: bigint | number) => boolean,
): Operator {
  return { precedence, integers: test, floats: test };
}

const OPERATORS = new Map<string, Operator>([
  ['||', { precedence: 1, integers: (a, b) => a !== 0n || b !== 0n }],
  ['&&', { precedence: 2, integers: (a, b) => a !== 0n && b !== 0n }],
  ['|', { precedence: 3, integers: (a, b) => a | b }],
  ['^', { precedence: 4, integers: (a, b) => a ^ b }],
  ['&', { precedence: 5, integers: (a, b) => a & b }],
  ['==', comparison(6, (a, b) => a === b)],
  ['!=', comparison(6, (a, b) => a !== b)],
  ['<', comparison(7, (a, b) => a < b)],
  ['>', comparison(7, (a, b) => a > b)],
  ['<=', comparison(7, (a, b) => a <= b)],
  ['>=', comparison(7, (a, b) => a >= b)],
  ['<<', { precedence: 8, integers: (a, b) => a << (b & 63n) }],
  ['>>', { precedence: 8, integers: (a, b) => a >> (b & 63n) }],
  ['+', { precedence: 9, integers: (a, b) => a + b, floats: (a, b) => a + b }],
  ['-', { precedence: 9, integers: (a, b) => a - b, floats: (a, b) => a - b }],
  ['*', { precedence: 10, integers: (a, b) => a * b, floats: (a, b) => a * b }],
  ['/', { precedence: 10, integers: (a, b) => a / b, floats: (a, b) => a / b }],
  ['%', { precedence: 10, integers: (a, b) => unsigned(a) % unsigned(b) }],
]);

export function parseExpression(scanner: Scanner): Literal {
  const condition = parseBinary(scanner, 1);
  if (!scanner.accept('?')) return condition;
  return scanner.nested(() => {
    const ifTrue = parseExpression(scanner);
    scanner.expect(':');
    const ifFalse = parseExpression(scanner);
    return numberOf(condition) === 0 ? ifFalse : ifTrue;
  });
}

export function parseInteger(scanner: Scanner): bigint {
  return integerOf(scanner, parseExpression(scanner));
}

/** A size, an alignment or a line: no operators, since `%r<4>` would take `>` for one. */
export function parseCount(scanner: Scanner): number {
  const value = integerOf(scanner, parseUnary(scanner));
  if (value < 0n || value > 1n << 48n) throw scanner.error(`${value} is out of range`);
  return Number(value);
}

/** Goes on with an expression whose first operand has been read. */
export function parseBinary(scanner: Scanner, lowest: number, left = parseUnary(scanner)): Literal {
  for (;;) {
    const symbol = scanner.text;
    const operator = scanner.at('symbol') ? OPERATORS.get(symbol) : undefined;
    if (!operator || operator.precedence < lowest) return left;
    scanner.take();
    const right = parseBinary(scanner, operator.precedence + 1);
    if (operator.floats && (left.kind === 'float' || right.kind === 'float')) {
      const value = operator.floats(numberOf(left), numberOf(right));
      left = typeof value === 'number' ? floatLiteral(value) : integerLiteral(value);
    } else {
      const b = integerOf(scanner, right);
      if (b === 0n && (symbol === '/' || symbol === '%')) throw scanner.error('a division by zero');
      left = wrapped(BigInt(operator.integers(integerOf(scanner, left), b)));
    }
  }
}

/** Applies `prefix`, which has been taken, to what follows it. */
export function parsePrefixed(scanner: Scanner, prefix: string): Literal {
  const operand = scanner.nested(() => parseUnary(scanner));
  if (prefix === '+') return operand;
  if (prefix === '-' && operand.kind === 'float') {
    return { ...operand, bits: operand.bits ^ (1n << BigInt(operand.width - 1)) };
  }
  const value = integerOf(scanner, operand);
  if (prefix === '!') return integerLiteral(value === 0n);
  return wrapped(prefix === '-' ? -value : unsigned(~value));
}

function parseUnary(scanner: Scanner): Literal {
  if (scanner.at('number')) return numberFrom(scanner, scanner.take());
  if (scanner.accept('WARP_SZ')) return integerLiteral(32);
  if (['+', '-', '!', '~'].includes(scanner.text)) return parsePrefixed(scanner, scanner.take());
  if (!scanner.accept('(')) throw scanner.expected('a number');
  if (scanner.sees('.s64') || scanner.sees('.u64')) {
    const signed = scanner.take() === '.s64';
    scanner.expect(')');
    const value = integerOf(scanner, parsePrefixed(scanner, '+'));
    return integerLiteral(signed ? BigInt.asIntN(64, value) : unsigned(value));
  }
  const value = scanner.nested(() => parseExpression(scanner));
  scanner.expect(')');
  return value;
}

function numberFrom(scanner: Scanner, text: string): Literal {
  if (/^0[fd]/i.test(text)) {
    return {
      kind: 'float',
      width: text.length === 10 ? 32 : 64,
      bits: BigInt(`0x${text.slice(2)}`),
    };
  }
  const digits = text.endsWith('U') ? text.slice(0, -1) : text;
  if (!/^0x/i.test(digits) && /[.e]/i.test(digits)) return floatLiteral(Number(digits));
  if (digits.length > 80 || /^0\d*[89]/.test(digits)) throw scanner.error('a malformed number');
  return wrapped(BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits));
}

/** A value is 64 bits, kept negative if it is signed and negative. */
function wrapped(value: bigint): Literal {
  return integerLiteral(value < 0n ? BigInt.asIntN(64, value) : unsigned(value));
}

function integerOf(scanner: Scanner, literal: Literal): bigint {
  if (literal.kind === 'float') throw scanner.error('expected an integer but found a float');
  return literal.value;
}
