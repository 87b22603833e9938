/**
 * What the code around an access says about its purpose. The lowering passes it to the checks,
 * where native/emulator/checks/hints.h says what each bit means.
 */
import type { FunctionDefinition, Instruction } from '../../ptx/syntax.js';
import { computedBytes, widthOf } from './computed-bytes.js';
import { mayBeSpeculated } from './speculation.js';
import { namesIn, ValueFlow, type Step } from './value-flow.js';

const IS_DATA = 1;
const GUESSES_FOR_ATOMIC = 2;
const ONLY_READS = 4;
const PART_OF_COPY = 8;
const NEEDS_NO_VALUE = 16;
const IN_LOOP = 32;
const FEEDS_SHUFFLE = 64;
const PARAMETER_SHIFT = 7;
const MAX_PARAMETERS = 2 ** 9 - 1;
const COMPUTED_SHIFT = 16;

const opcodeOf = (step: Step): string => step.instruction.opcode;
const isVolatile = (step: Step): boolean => opcodeOf(step).includes('.volatile');
const isVolatileSharedStore = (step: Step): boolean =>
  opcodeOf(step).startsWith('st.volatile.shared');
const inputNames = (step: Step): string[] => step.inputs.flatMap(namesIn);

function lineKey({ instruction: { location } }: Step): string {
  return `${location?.file}:${location?.line}`;
}

/** The registers whose values may decide what the thread does next, or leave our sight. */
function testedRegisters(flow: ValueFlow): Set<string> {
  const escapes = (step: Step): boolean =>
    step.verb === 'st' && !isVolatile(step) && !opcodeOf(step).includes('.global');
  const tested = flow.steps.flatMap((step) => [
    ...(/^(setp?|brx|call|match)$/.test(step.verb) || escapes(step) ? inputNames(step) : []),
    step.address?.base ?? '',
  ]);
  return flow.sourcesOf(tested, () => true);
}

/**
 * A volatile load is either of a flag, which is meant to meet a store, or of data, as in a sum that
 * counts on a warp running in step. A flag is tested. Data in shared memory may be tested too, but
 * then it is stored again and is not waited for in a loop.
 */
function volatileData(flow: ValueFlow, loads: readonly Step[]): Step[] {
  const candidates = loads.filter(isVolatile);
  if (candidates.length === 0) return [];
  const tested = testedRegisters(flow);
  const stores = flow.steps.filter(isVolatileSharedStore);
  const storedAgain = flow.sourcesOf(stores.flatMap(inputNames), () => true);
  // The compiler may copy a loop's first test out of the loop.
  const loopLines = new Set(candidates.filter(({ inLoop }) => inLoop).map(lineKey));
  return candidates.filter(
    (load) =>
      !load.results.some((name) => tested.has(name)) ||
      (opcodeOf(load).includes('.shared') &&
        load.results.some((name) => storedAgain.has(name)) &&
        !loopLines.has(lineKey(load))),
  );
}

/** Loads that give a compare-and-swap its first guess, or that test whether an atomic is needed. */
function guesses(flow: ValueFlow, loads: readonly Step[]): Step[] {
  const atomics = flow.steps.filter((step) =>
    /^(atom|red)\b.*\.(cas|min|max|or)\./.test(opcodeOf(step)),
  );
  if (atomics.length === 0) return [];
  const swaps = atomics.filter((step) => opcodeOf(step).includes('.cas.'));
  const compared = flow.sourcesOf(
    swaps.flatMap(({ inputs }) => namesIn(inputs.at(0))),
    ({ verb }) => verb === 'mov' || verb === 'cvt',
  );
  const lastAtomicAt = new Map(
    atomics.map((step) => [flow.addressOf(step), step.instruction.ptxLine]),
  );
  const onlyCompared = (name: string): boolean =>
    flow.usersOf(name).every(({ verb }) => verb === 'setp' || verb === 'and');
  return loads.filter(
    (load) =>
      load.results.some((name) => compared.has(name)) ||
      (load.instruction.ptxLine < (lastAtomicAt.get(flow.addressOf(load)) ?? 0) &&
        load.results.every(onlyCompared)),
  );
}

/** In a debug build a shuffle is a call, so whatever is passed on or put aside may feed one. */
function feedingShuffles(flow: ValueFlow, loads: readonly Step[]): Step[] {
  const isSink = (step: Step): boolean =>
    /^(shfl|vote|redux|match|st\.param|st\.local)\b/.test(opcodeOf(step));
  const fed = flow.sourcesOf(flow.steps.filter(isSink).flatMap(inputNames), () => true);
  return loads.filter(({ results }) => results.some((name) => fed.has(name)));
}

/** A struct is copied by several loads from one pointer, all on one line. */
function partsOfCopies(loads: readonly Step[]): Step[] {
  const keys = loads.map((load) => `${load.address?.base} ${lineKey(load)}`);
  const counts = new Map<string, number>();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return loads.filter((_, index) => counts.get(keys[index]) !== 1);
}

/** Setting a bit field loads its word, masks it, and stores it again where it was. */
function setsBitField(load: Step, flow: ValueFlow): boolean {
  const onlyUser = ({ results }: Step): Step | undefined => {
    const users = results.length === 1 ? flow.usersOf(results[0]) : [];
    return users.length === 1 ? users[0] : undefined;
  };
  let step = onlyUser(load);
  if (step?.verb !== 'and' || step.inputs.at(1)?.kind !== 'integer') return false;
  for (let depth = 0; depth < 16 && (step?.verb === 'and' || step?.verb === 'or'); depth++) {
    step = onlyUser(step);
  }
  return step?.verb === 'st' && flow.addressOf(step) === flow.addressOf(load);
}

function changesNothing(step: Step): boolean {
  const operand = step.inputs.at(0);
  return (
    /\.(add|x?or)\./.test(opcodeOf(step)) && operand?.kind === 'integer' && operand.value === 0n
  );
}

/** The operands that a 64-bit result may point into. Nothing if it may point anywhere. */
function basesOf({ verb, inputs }: Step): string[] | undefined {
  if (/^(mov|cvta|add|selp)$/.test(verb)) return inputs.slice(0, 2).flatMap(namesIn);
  if (verb === 'mad') return namesIn(inputs.at(2));
  return /^(mul|shl|shr|cvt|bfe|neg|min|max)$/.test(verb) ? [] : undefined;
}

const ANYWHERE = -1;

/** For each register that is derived from one 64-bit parameter of a kernel, that one's index. */
function pointerOrigins(kernel: FunctionDefinition, flow: ValueFlow): Map<string, number> {
  const indices = new Map(
    kernel.parameters.slice(0, MAX_PARAMETERS).map(({ name }, index) => [name, index]),
  );
  const origins = new Map<string, number>();
  const changed: string[] = [];
  const note = (name: string, origin: number): void => {
    const known = origins.get(name);
    if (known === origin || known === ANYWHERE) return;
    origins.set(name, known === undefined ? origin : ANYWHERE);
    changed.push(name);
  };
  for (const step of flow.steps) {
    if (!opcodeOf(step).endsWith('64') || basesOf(step)) continue;
    const isParameter = opcodeOf(step).startsWith('ld.param') && step.address?.offset === 0n;
    const origin = isParameter ? indices.get(step.address.base ?? '') : undefined;
    for (const name of step.results) note(name, origin ?? ANYWHERE);
  }
  for (const name of changed) {
    for (const step of flow.usersOf(name)) {
      if (!basesOf(step)?.includes(name)) continue;
      for (const result of step.results) note(result, origins.get(name) ?? ANYWHERE);
    }
  }
  return origins;
}

export function accessHints(definition: FunctionDefinition): Map<Instruction, number> {
  const flow = new ValueFlow(definition.body ?? []);
  const accesses = flow.steps.filter(
    (step) => /^(ld|st|atom|red)$/.test(step.verb) && !/\.(param|local)\b/.test(opcodeOf(step)),
  );
  const loads = accesses.filter(({ verb }) => verb === 'ld');
  const atomics = accesses.filter(({ verb }) => verb === 'atom');
  const isUnused = ({ results }: Step): boolean =>
    results.every((name) => flow.usersOf(name).length === 0);

  const hints = new Map<Instruction, number>();
  const mark = (steps: readonly Step[], bits: number): void => {
    for (const { instruction } of steps)
      hints.set(instruction, ((hints.get(instruction) ?? 0) | bits) >>> 0);
  };
  const data = volatileData(flow, loads);
  mark(data, IS_DATA);
  // Where nothing could be waiting for them, volatile stores to shared memory are no flags either.
  const mayWait =
    loads.filter((load) => /\.(volatile|relaxed|acquire)/.test(opcodeOf(load))).length >
      data.length || flow.steps.some(({ verb }) => /^(atom|call|fence|membar)$/.test(verb));
  if (definition.isKernel && !mayWait) mark(accesses.filter(isVolatileSharedStore), IS_DATA);
  mark(guesses(flow, loads), GUESSES_FOR_ATOMIC);
  mark(
    atomics.filter((step) => changesNothing(step) && !isUnused(step)),
    ONLY_READS,
  );
  mark(
    accesses.filter(({ inLoop }) => inLoop),
    IN_LOOP,
  );
  mark(feedingShuffles(flow, loads), FEEDS_SHUFFLE);
  mark(partsOfCopies(loads), PART_OF_COPY);
  const computed = computedBytes(flow);
  const exchanges = atomics.filter((step) => opcodeOf(step).includes('.exch.'));
  mark(
    exchanges.filter(({ results }) => !computed.has(results[0])),
    NEEDS_NO_VALUE,
  );
  mark(
    loads.filter((load) => mayBeSpeculated(load, flow)),
    NEEDS_NO_VALUE,
  );
  mark(
    loads.filter((load) => setsBitField(load, flow)),
    NEEDS_NO_VALUE,
  );
  for (const load of loads) {
    const width = widthOf(opcodeOf(load));
    for (const [element, name] of load.results.entries()) {
      const bytes = (computed.get(name) ?? 0) & (2 ** width - 1);
      mark([load], bytes << (COMPUTED_SHIFT + element * width));
    }
  }
  if (definition.isKernel) {
    const origins = pointerOrigins(definition, flow);
    for (const step of accesses) {
      mark([step], ((origins.get(step.address?.base ?? '') ?? ANYWHERE) + 1) << PARAMETER_SHIFT);
    }
  }
  return hints;
}
