import { performance } from 'node:perf_hooks';
import { setImmediate } from 'node:timers';
import {
  nativeDriver,
  type BoundStream,
  type EventHandle,
  type StreamHandle,
} from '../../driver/native.js';
import type { Session } from '../../driver/session.js';

/** Until a wait is this old, it polls between turns of the event loop. Then a thread takes over. */
const pollingMilliseconds = 0.25;

/** An event that follows all the work up to a ticket. */
interface Mark {
  readonly ticket: number;
  readonly event: EventHandle;
  watched: boolean;
}

/** A place in a queue: all of its work up to a ticket. */
export interface Point {
  readonly queue: Queue;
  readonly ticket: number;
}

/** A kernel's latest launch on a queue. */
export interface KernelRecord {
  readonly queue: Queue;
  ticket: number;
}

/** Forgetting an old dependency only keeps a buffer busy until a wait of its own. */
const mostDependencies = 64;

interface Waiter {
  readonly ticket: number;
  resolve(): void;
  reject(error: unknown): void;
}

/**
 * A driver stream, and what is known of its progress. Each piece of work takes the next ticket,
 * so `awaited <= finished <= submitted`. Events are recorded only when something needs to tell
 * earlier work from later: a program that launches and waits on one stream records none.
 */
export class Queue {
  readonly handle: StreamHandle;
  submitted = 0;
  /** Known to be complete, by any means. */
  finished = 0;
  /** Covered by a wait that has settled. Unlike `finished`, this does not depend on timing. */
  awaited = 0;
  /** By name, to tell the suspects of a fault. */
  readonly kernels = new Map<string, KernelRecord>();
  /** Transfers under way, which may yet queue work here, even once the queue is retired. */
  holds = 0;
  retired = false;

  private readonly bound: BoundStream;
  private readonly marks: Mark[] = [];
  private readonly spareEvents: EventHandle[] = [];
  /** The latest ticket of each other queue that this one is already ordered after. */
  private readonly followed = new WeakMap<Queue, number>();
  /** A wait that covers our ticket `from` covers the other queue's point too. */
  private readonly dependencies: (Point & { readonly from: number })[] = [];
  private waiters: Waiter[] = [];
  private waitNeedsMark = false;
  private polling = false;
  private pollUntil = 0;

  constructor(readonly session: Session) {
    const driver = nativeDriver();
    this.handle = session.own(session.calls.createStream(session.handle), driver.releaseStream);
    this.bound = driver.bindStream(session.handle, this.handle);
  }

  /** Takes a ticket for the work that the caller is about to queue. */
  begin(): number {
    // A wait must not come to cover work that was queued after it.
    if (this.waitNeedsMark) this.markCovering(this.submitted);
    return ++this.submitted;
  }

  launch(block: ArrayBuffer): void {
    try {
      this.bound.launch(block);
    } catch (error) {
      throw this.session.translate(error);
    }
  }

  /** All that has been queued so far. */
  get end(): Point {
    return { queue: this, ticket: this.submitted };
  }

  /** Orders the work just begun, and all after it, behind a ticket of another queue. */
  follow(other: Queue, ticket: number): void {
    if (ticket <= other.awaited) return;
    if (ticket > other.finished && ticket > (this.followed.get(other) ?? 0)) {
      const mark = other.markCovering(ticket);
      this.session.calls.queueAfter(this.handle, mark.event);
      this.followed.set(other, mark.ticket);
    }
    // Only once the order is in place: a dependency lets a wait here declare that work finished.
    this.dependencies.push({ queue: other, ticket, from: this.submitted });
    if (this.dependencies.length > mostDependencies) this.dependencies.shift();
  }

  noteAwaited(ticket: number): void {
    if (ticket <= this.awaited) return;
    this.awaited = ticket;
    this.finished = Math.max(this.finished, ticket);
    while (this.dependencies.length > 0 && this.dependencies[0].from <= ticket) {
      const [other] = this.dependencies.splice(0, 1);
      other.queue.noteAwaited(other.ticket);
    }
  }

  /** Asks the device, unless the answer is known. */
  hasFinished(ticket: number): boolean {
    if (ticket > this.finished) this.poll();
    return ticket <= this.finished;
  }

  /** The first mark at or after a ticket. With one, progress shows though the stream stays busy. */
  markCovering(ticket: number): Mark {
    const last = this.marks.at(-1);
    if (last && last.ticket >= ticket) return this.marks.find((m) => m.ticket >= ticket) ?? last;
    if (this.marks.length >= 32) this.pollMarks();
    const { session } = this;
    const event =
      this.spareEvents.pop() ??
      session.own(session.calls.createEvent(session.handle, false), nativeDriver().releaseEvent);
    session.calls.recordEvent(event, this.handle);
    const mark = { ticket: this.submitted, event, watched: false };
    this.marks.push(mark);
    this.waitNeedsMark = false;
    return mark;
  }

  /** Blocks the thread. Only for when the alternative is to run out of memory. */
  blockUntil(ticket: number): void {
    if (this.hasFinished(ticket)) return;
    this.session.calls.synchronizeEvent(this.markCovering(ticket).event);
    this.poll();
  }

  /** Settles after a turn of the event loop at the earliest, so a loop of waits starves nothing. */
  wait(ticket: number): Promise<void> {
    return new Promise((resolve, reject) => {
      this.waiters.push({ ticket, resolve, reject });
      if (ticket > (this.marks.at(-1)?.ticket ?? this.finished)) this.waitNeedsMark = true;
      this.pollUntil = 0;
      this.pollSoon();
    });
  }

  rejectWaits(error: unknown): void {
    this.waitNeedsMark = false;
    for (const waiter of this.waiters.splice(0)) waiter.reject(error);
  }

  /** The queue must have finished. */
  release(): void {
    const driver = nativeDriver();
    for (const event of this.spareEvents.splice(0)) driver.releaseEvent(event);
    for (const { event } of this.marks.splice(0)) driver.releaseEvent(event);
    driver.releaseStream(this.handle);
  }

  private poll(): void {
    this.session.requireUsable();
    this.pollMarks();
    if (this.marks.length > 0 || this.finished === this.submitted) return;
    try {
      if (this.bound.idle()) this.finished = this.submitted;
    } catch (error) {
      throw this.session.translate(error);
    }
  }

  private pollMarks(): void {
    const { marks } = this;
    while (marks.length > 0 && this.session.calls.eventDone(marks[0].event)) {
      const [{ ticket, event, watched }] = marks.splice(0, 1);
      this.finished = Math.max(this.finished, ticket);
      // Recorded again before the addon's thread has seen it, it would put off the wake-up.
      if (watched) nativeDriver().releaseEvent(event);
      else this.spareEvents.push(event);
    }
  }

  private pollSoon(): void {
    if (this.polling) return;
    this.polling = true;
    setImmediate(this.turn);
  }

  private readonly turn = (): void => {
    this.polling = false;
    if (!this.settleWaits()) return;
    const now = performance.now();
    if (this.pollUntil === 0) this.pollUntil = now + pollingMilliseconds;
    if (now < this.pollUntil) this.pollSoon();
    else this.sleep();
  };

  /** Gives whether any wait is left. */
  private settleWaits(): boolean {
    if (this.waiters.length === 0) return false;
    try {
      this.poll();
    } catch (error) {
      this.rejectWaits(error);
    }
    const left: Waiter[] = [];
    for (const waiter of this.waiters) {
      if (waiter.ticket <= this.finished) waiter.resolve();
      else left.push(waiter);
    }
    this.waiters = left;
    if (left.length === 0) this.waitNeedsMark = false;
    return left.length > 0;
  }

  /** Has the addon's thread wake us when the earliest wait can settle. */
  private sleep(): void {
    try {
      const earliest = this.waiters.reduce((least, w) => Math.min(least, w.ticket), Infinity);
      const mark = this.markCovering(earliest);
      if (mark.watched) return;
      this.session.calls.wakeAfter(mark.event, () => {
        mark.watched = false;
        if (this.settleWaits()) this.sleep();
      });
      mark.watched = true;
    } catch (error) {
      this.rejectWaits(error);
    }
  }
}
