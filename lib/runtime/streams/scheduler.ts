import type { Watch } from '../../driver/backend.js';
import type { Session } from '../../driver/session.js';
import { WarpkitError } from '../../errors.js';
import type { Access } from '../memory/window.js';
import { abortable, requireNotAborted } from './abort.js';
import { Queue, type KernelRecord, type Point } from './queue.js';
import { Reports, type Concern, type Watched } from './reports.js';

/** A launch under a checker's eye. */
export interface WatchedKernel {
  readonly name: string;
  readonly watch: Watch;
}

/** What a capture collects in place of running it. */
export interface Recording {
  readonly queue: Queue;
  add(accesses: readonly Access[]): void;
  /** The work last added runs a kernel. */
  addKernel(name: string): void;
  addRelink(change: () => void, targets: readonly Access[]): void;
  readonly watched: WatchedKernel[];
}

export interface WaitOptions extends Concern {
  readonly signal?: AbortSignal | undefined;
}

/** A device's queues: what is queued where, in what order, and the waits for it. */
export class Scheduler {
  readonly defaultQueue: Queue;
  recording: Recording | undefined;
  /** Changes whenever a launch that was fine before may have to be refused or recorded instead. */
  epoch = 0;
  /** Set once a loaded module may print. The driver shows that text only when it synchronises. */
  flushesOutput = false;

  private readonly queues = new Set<Queue>();
  private readonly reports = new Reports();

  constructor(private readonly session: Session) {
    this.defaultQueue = this.createQueue();
  }

  get hasOneQueue(): boolean {
    return this.queues.size === 1;
  }

  createQueue(): Queue {
    const queue = new Queue(this.session);
    this.queues.add(queue);
    return queue;
  }

  /** Lets a queue's work finish, then frees it. */
  retire(queue: Queue): void {
    this.epoch++;
    queue.retired = true;
    if (queue.holds > 0) return;
    const release = (): void => {
      queue.noteAwaited(queue.submitted);
      queue.release();
      this.queues.delete(queue);
    };
    if (queue.finished === queue.submitted) release();
    // A queue whose wait fails stays listed, and goes when the device closes.
    else queue.wait(queue.submitted).then(release, () => undefined);
  }

  /** Keeps a queue usable, even if its stream is disposed, until the result is called. */
  hold(queue: Queue): () => void {
    queue.holds++;
    return () => {
      if (--queue.holds === 0 && queue.retired && this.session.usable) this.retire(queue);
    };
  }

  /** Call this just before queuing work on `queue`. It orders the work behind what it depends on. */
  begin(queue: Queue, accesses: readonly Access[]): void {
    // Encoding a value runs its getters, which could dispose of a buffer that had been checked.
    for (const { window } of accesses) window.allocation.requireMemory();
    if (queue === this.recording?.queue) {
      this.recording.add(accesses);
      return;
    }
    for (const access of accesses) access.window.allocation.interruptTransfers(access);
    queue.begin();
    for (const { window, writes } of accesses) {
      window.allocation.uses.add(queue, window.from, window.to, writes);
    }
  }

  /**
   * The work just queued stores or overwrites pointers, and `change` does the same to their links:
   * now, or in a capture at each replay. `targets` are those that come from the host.
   */
  relink(change: () => void, targets: readonly Access[] = []): void {
    if (this.recording) this.recording.addRelink(change, targets);
    else change();
  }

  /** Notes that the work just queued runs a kernel. A captured launch has no record. */
  noteKernel(queue: Queue, name: string): KernelRecord | undefined {
    if (queue === this.recording?.queue) {
      this.recording.addKernel(name);
      return undefined;
    }
    let record = queue.kernels.get(name);
    if (!record) queue.kernels.set(name, (record = { queue, ticket: 0 }));
    record.ticket = queue.submitted;
    return record;
  }

  /** Has the findings of the work just queued reach a later wait. */
  noteWatch(queue: Queue, kernel: WatchedKernel, accesses: readonly Access[]): Watched | undefined {
    if (queue !== this.recording?.queue) return this.reports.add(queue.end, kernel, accesses);
    this.recording.watched.push(kernel);
    return undefined;
  }

  /** The end of every queue. */
  ends(): Point[] {
    return [...new Set([...this.queues, ...this.reports.queues()])].map((queue) => queue.end);
  }

  get hasUnawaitedKernels(): boolean {
    return [...this.queues].some(({ kernels, awaited }) =>
      [...kernels.values()].some(({ ticket }) => ticket > awaited),
    );
  }

  unfinishedKernels(): string[] {
    const names = [...this.queues].flatMap(({ kernels, finished }) =>
      [...kernels].filter(([, { ticket }]) => ticket > finished).map(([name]) => name),
    );
    return [...new Set(names)];
  }

  /** Throws at once, where a rejection could go unseen by the function being captured. */
  refuseInCapture(what: string): void {
    if (!this.recording) return;
    throw new WarpkitError(
      'UNSUPPORTED',
      `${what} waits for the device, which a capture cannot: it records work and runs none. ` +
        'Use launch inside gpu.capture, and wait after launching the graph.',
    );
  }

  /** Rejects for a fault or a finding in the work that it covers. */
  async wait(points: readonly Point[], options: WaitOptions): Promise<void> {
    const { signal } = options;
    try {
      this.session.requireUsable();
      requireNotAborted(signal);
      const reached =
        points.length === 1
          ? points[0].queue.wait(points[0].ticket)
          : Promise.all(points.map(({ queue, ticket }) => queue.wait(ticket)));
      await (signal ? abortable(reached, signal) : reached);
    } catch (error) {
      if (options.launch) options.launch.claimed = false;
      throw error;
    }
    for (const { queue, ticket } of points) queue.noteAwaited(ticket);
    if (this.flushesOutput) this.flushOutput();
    this.reports.deliver(points, options);
  }

  /** The device is closed or lost. */
  rejectWaits(error: WarpkitError): void {
    this.epoch++;
    for (const queue of this.queues) queue.rejectWaits(error);
  }

  private flushOutput(): void {
    const idle = [...this.queues].find((queue) => queue.finished === queue.submitted);
    if (idle && this.session.usable) this.session.calls.synchronize(idle.handle);
  }
}
