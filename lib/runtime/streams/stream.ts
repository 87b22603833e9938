import { inspect } from 'node:util';
import { nativeDriver, type EventHandle } from '../../driver/native.js';
import { WarpkitError } from '../../errors.js';
import { refusal, requireKnownKeys } from '../../validate.js';
import type { Core } from '../core.js';
import { requireNotAborted } from './abort.js';
import type { Point, Queue } from './queue.js';

export interface SignalOptions {
  /** Ends the wait with `ABORTED`. It does not stop the work. */
  readonly signal?: AbortSignal;
}

export interface StreamOptions extends SignalOptions {
  /** The device's default stream if left out. */
  readonly stream?: Stream;
}

/** The queue that work goes to. In a capture, all streams' work is recorded in one sequence. */
export function queueFor(core: Core, stream: unknown): Queue {
  core.session.requireUsable();
  const { recording, defaultQueue } = core.scheduler;
  if (stream === undefined) return recording?.queue ?? defaultQueue;
  if (!(stream instanceof Stream)) throw refusal('stream', 'a stream from gpu.stream()', stream);
  const queue = stream.queueOn(core);
  return recording?.queue ?? queue;
}

/** Checks the options of a call that queues work. With an aborted signal, nothing is queued. */
export function queueFrom(core: Core, options: StreamOptions): Queue {
  if (options instanceof Stream) throw refusal('The options', 'written { stream }', options);
  requireKnownKeys('The options', options, ['stream', 'signal']);
  const queue = queueFor(core, options.stream);
  requireNotAborted(options.signal);
  return queue;
}

/** What every `sync` does. `points` is called once the options have passed. */
export function sync(core: Core, options: SignalOptions, points: () => Point[]): Promise<void> {
  core.scheduler.refuseInCapture('sync');
  return (async () => {
    requireKnownKeys('The options', options, ['signal']);
    await core.scheduler.wait(points(), options);
  })();
}

const dropped = new FinalizationRegistry<{ core: WeakRef<Core>; queue: WeakRef<Queue> }>((held) => {
  const [core, queue] = [held.core.deref(), held.queue.deref()];
  if (queue && core?.session.usable) core.scheduler.retire(queue);
});

/** A sequence of work. Work on different streams can overlap, unless it shares a buffer. */
export class Stream implements Disposable {
  readonly #core: Core;
  #queue: Queue | undefined;

  /** @internal */
  constructor(core: Core, queue: Queue) {
    this.#core = core;
    this.#queue = queue;
    if (queue !== core.scheduler.defaultQueue) {
      dropped.register(this, { core: new WeakRef(core), queue: new WeakRef(queue) }, this);
    }
  }

  get disposed(): boolean {
    return this.#queue === undefined || this.#core.session.closed;
  }

  /** Waits for all the work queued here so far. */
  sync(options: SignalOptions = {}): Promise<void> {
    return sync(this.#core, options, () => [this.queueOn(this.#core).end]);
  }

  /** An event that is reached when all the work queued here so far has finished. */
  record(): StreamEvent {
    return new StreamEvent(this.#core, this.#queueOutsideCapture());
  }

  /** Holds back the work queued here from now on until `event`, of any stream, is reached. */
  waitFor(event: StreamEvent): void {
    if (!(event instanceof StreamEvent)) throw refusal('waitFor', 'given an event', event);
    const queue = this.#queueOutsideCapture();
    const { point } = event;
    requireSameDriver(queue, point.queue, 'Wait for the event with await event.sync() instead.');
    queue.begin();
    if (point.queue !== queue) queue.follow(point.queue, point.ticket);
  }

  /** The work already queued still runs. Disposing of the default stream does nothing. */
  dispose(): void {
    const { scheduler, session } = this.#core;
    if (this.#queue === undefined || this.#queue === scheduler.defaultQueue) return;
    dropped.unregister(this);
    if (session.usable) scheduler.retire(this.#queue);
    this.#queue = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  queueOn(core: Core): Queue {
    core.requireOwn(this.#core, 'The stream');
    core.session.requireUsable();
    if (this.#queue === undefined) throw new WarpkitError('DISPOSED', 'The stream is disposed.');
    return this.#queue;
  }

  /** @internal */
  [inspect.custom](): string {
    return this.disposed ? 'Stream (disposed)' : `Stream on ${this.#core.session.info.name}`;
  }

  #queueOutsideCapture(): Queue {
    if (this.#core.scheduler.recording) {
      throw new WarpkitError(
        'UNSUPPORTED',
        'A capture takes no events: it records its work in one sequence.',
      );
    }
    return this.queueOn(this.#core);
  }
}

/** A GPU and the emulator share no driver, so neither can wait for the other or reach its memory. */
export function requireSameDriver(a: Queue, b: Queue, remedy: string): void {
  const [one, other] = [a.session, b.session];
  other.requireUsable();
  if (one.backend.kind === other.backend.kind) return;
  throw new WarpkitError(
    'UNSUPPORTED',
    `${one.info.name} and ${other.info.name} cannot work together directly. ${remedy}`,
  );
}

/** A point in a stream, with the time at which the device reached it. */
export class StreamEvent {
  readonly #core: Core;
  readonly #handle: EventHandle;
  readonly #point: Point;

  /** @internal */
  constructor(core: Core, queue: Queue) {
    const { session } = core;
    const handle = session.calls.createEvent(session.handle, true);
    this.#core = core;
    this.#handle = session.own(handle, nativeDriver().releaseEvent);
    queue.begin();
    session.calls.recordEvent(handle, queue.handle);
    queue.markCovering(queue.submitted);
    this.#point = queue.end;
  }

  /** @internal */
  get point(): Point {
    return this.#point;
  }

  /** Waits until the device has reached it. */
  sync(options: SignalOptions = {}): Promise<void> {
    return sync(this.#core, options, () => [this.#point]);
  }

  /** Waits for both events, and gives the device's time from `start` to this one. */
  millisecondsSince(start: StreamEvent, options: SignalOptions = {}): Promise<number> {
    const core = this.#core;
    const both = (): Point[] => {
      if (!(start instanceof StreamEvent)) throw refusal('The start', 'an event', start);
      core.requireOwn(start.#core, 'The start event');
      return [start.#point, this.#point];
    };
    return sync(core, options, both).then(() =>
      core.session.calls.elapsedMilliseconds(start.#handle, this.#handle),
    );
  }
}
