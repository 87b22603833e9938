/**
 * The optimiser turns `c ? x : 0` on a `__shared__` x into a load by every thread and a select. The
 * threads for which `c` is false never read x in the source, so their loads must not be checked.
 * This gives such a load its condition back.
 */
import type { Instruction, Name, Statement } from '../../ptx/syntax.js';
import { namesIn, ValueFlow, type Step } from './value-flow.js';

/** Only a load that cannot fault is speculated: one at a fixed address. */
function isCandidate(statement: Statement): boolean {
  if (statement.kind !== 'instruction' || statement.guard) return false;
  const address = statement.operands.at(1);
  return (
    statement.opcode.startsWith('ld.shared') &&
    address?.kind === 'address' &&
    address.base?.startsWith('%') === false
  );
}

const ARITHMETIC =
  /^(add|sub|mul|mad|fma|div|rcp|sqrt|min|max|neg|abs|and|or|xor|not|sh[lr]|cvt|mov|setp|selp)\b(?!.*\.cc\b)/;
/** Nor can these change shared memory or order accesses to it. */
const HARMLESS =
  /^(ld\.(global|shared|param|const|local)|st\.(global|local)|cvta)\b(?!.*\.(acq|rel))/;
const MAX_STEPS = 64;

interface Slice {
  /** The load, and the steps that compute with its value. */
  readonly steps: ReadonlySet<Instruction>;
  /** The selects in which they all end. */
  readonly exits: ReadonlySet<Instruction>;
  readonly condition: Name;
}

/** Nothing unless the load's value matters only under one condition. */
function sliceOf(load: Step, flow: ValueFlow): Slice | undefined {
  const steps = new Set([load]);
  const exits = new Set<Instruction>();
  let condition: Name | undefined;
  const dependsOnLoad = (name: string): boolean =>
    flow.makersOf(name).some((maker) => steps.has(maker));
  for (const step of steps) {
    if (steps.size > MAX_STEPS || step.results.some((name) => flow.makersOf(name).length > 1)) {
      return undefined;
    }
    // In the order of the text, so that a comparison joins the slice before the select it feeds.
    for (const user of step.results.flatMap((name) => flow.usersOf(name))) {
      const { opcode, guard } = user.instruction;
      if (!ARITHMETIC.test(opcode) || guard) return undefined;
      const [a, b, c] = user.inputs.map((input) => namesIn(input).some(dependsOnLoad));
      const predicate = user.inputs.at(2);
      if (user.verb !== 'selp' || c || a === b || predicate?.kind !== 'name' || predicate.prefix) {
        steps.add(user);
        continue;
      }
      const own: Name = a ? predicate : { ...predicate, prefix: '!' };
      condition ??= own;
      if (condition.name !== own.name || condition.prefix !== own.prefix) return undefined;
      exits.add(user.instruction);
    }
  }
  if (!condition || dependsOnLoad(condition.name)) return undefined;
  if (flow.makersOf(condition.name).length !== 1) return undefined;
  const instructions = new Set([...steps].map(({ instruction }) => instruction));
  return [...exits].some((exit) => instructions.has(exit))
    ? undefined
    : { steps: instructions, exits, condition };
}

/** Moves the slice down to its first select, where the condition is known, if nothing is in the way. */
function sink(body: Statement[], start: number, slice: Slice): void {
  const nearby = body.slice(start, start + MAX_STEPS);
  const end = nearby.findIndex(({ kind }) => kind !== 'instruction');
  const straight = (end < 0 ? nearby : nearby.slice(0, end)) as Instruction[];
  if (![...slice.exits, ...slice.steps].every((step) => straight.includes(step))) return;

  const moved: Instruction[] = [];
  const passed: Instruction[] = [];
  const inputs = new Set<string>();
  for (const statement of straight) {
    if (slice.exits.has(statement)) {
      const [load, ...rest] = moved;
      const guarded = { ...load, guard: slice.condition };
      body.splice(start, moved.length + passed.length, ...passed, guarded, ...rest);
      return;
    }
    const [result = [], ...sources] = statement.operands.map(namesIn);
    if (slice.steps.has(statement)) {
      moved.push(statement);
      for (const name of sources.flat()) inputs.add(name);
    } else if (ARITHMETIC.test(statement.opcode) || HARMLESS.test(statement.opcode)) {
      if (result.some((name) => inputs.has(name))) return;
      passed.push(statement);
    } else {
      return;
    }
  }
}

/** For a load that could not be given a condition, such as a vector with one for each element. */
export function mayBeSpeculated(load: Step, flow: ValueFlow): boolean {
  const isOnlySelected = (name: string): boolean => {
    const users = flow.usersOf(name);
    return users.length > 0 && users.every(({ verb }) => verb === 'selp');
  };
  return isCandidate(load.instruction) && load.results.some(isOnlySelected);
}

/** A body that computes the same. */
export function guardSpeculatedLoads(body: readonly Statement[]): readonly Statement[] {
  if (!body.some(isCandidate)) return body;
  const flow = new ValueFlow(body);
  const result = [...body];
  for (const load of flow.steps.filter(({ instruction }) => isCandidate(instruction))) {
    const slice = sliceOf(load, flow);
    const start = slice ? result.indexOf(load.instruction) : -1;
    if (slice && start >= 0) sink(result, start, slice);
  }
  return result;
}
