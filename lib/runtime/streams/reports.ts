import type { Report } from '../../driver/report.js';
import { WarpkitError } from '../../errors.js';
import type { Access } from '../memory/window.js';
import type { Point, Queue } from './queue.js';
import type { WatchedKernel } from './scheduler.js';

/** A launch whose report has not reached the user yet. */
export interface Watched extends Point, WatchedKernel {
  /** The ids of the allocations that it uses. Ids, so that they can still be collected. */
  readonly allocations: readonly number[];
  /** A `run` is waiting for it, so no other wait takes its findings. */
  claimed: boolean;
  /** Its report is `inspect`'s result, neither printed nor thrown. */
  inspected: boolean;
  report?: Report;
}

/** What a wait answers for, besides the queues that it waits on. */
export interface Concern {
  readonly launch?: Watched | undefined;
  readonly allocation?: number;
}

const mostFailuresKept = 100;
const mostFindingsShown = 10;

/** Carries a checker's findings to the next wait that covers their launch. */
export class Reports {
  private running: Watched[] = [];
  private failed: Watched[] = [];
  private collectAt = 256;

  add(point: Point, kernel: WatchedKernel, accesses: readonly Access[]): Watched {
    if (this.running.length >= this.collectAt) {
      this.collect(({ queue, ticket }) => queue.hasFinished(ticket));
      this.collectAt = 2 * this.running.length + 256;
    }
    const allocations = accesses.map(({ window }) => window.allocation.id);
    const watched = { ...point, ...kernel, allocations, claimed: false, inspected: false };
    this.running.push(watched);
    return watched;
  }

  /** The queues that may have something to report, though their streams have been disposed of. */
  queues(): Queue[] {
    return [...this.running, ...this.failed].map(({ queue }) => queue);
  }

  /** Prints what finished kernels printed, and throws the findings that this wait answers for. */
  deliver(points: readonly Point[], { launch, allocation }: Concern): void {
    if (this.running.length === 0 && this.failed.length === 0) return;
    this.collect(({ queue, ticket }) => ticket <= queue.finished);
    const covers = (watched: Watched): boolean => {
      if (watched.claimed) return watched === launch;
      if (allocation !== undefined && watched.allocations.includes(allocation)) return true;
      const cameBefore = launch !== undefined && watched.ticket <= watched.queue.awaited;
      if (cameBefore && launch.allocations.some((id) => watched.allocations.includes(id))) {
        return true;
      }
      return points.some(
        ({ queue, ticket }) => queue === watched.queue && watched.ticket <= ticket,
      );
    };
    const due = this.failed.filter(covers);
    if (due.length === 0) return;
    this.failed = this.failed.filter((watched) => !due.includes(watched));
    throw faultOf(due);
  }

  private collect(isFinished: (watched: Watched) => boolean): void {
    const finished = new Set(this.running.filter(isFinished));
    this.running = this.running.filter((watched) => !finished.has(watched));
    for (const watched of finished) {
      const report = (watched.report = watched.watch.take());
      if (watched.inspected) continue;
      if (report.output) process.stdout.write(report.output);
      if (report.findings.length > 0 && this.isWorthKeeping(watched)) this.failed.push(watched);
    }
  }

  /** A loop that never waits can fail without end. Each queue still gets to report. */
  private isWorthKeeping({ claimed, queue }: Watched): boolean {
    return claimed || this.failed.filter((it) => it.queue === queue).length < mostFailuresKept;
  }
}

function faultOf(failed: readonly Watched[]): WarpkitError {
  // Launching a faulty kernel again gives the same findings again.
  const all = failed.flatMap(({ report }) => report?.findings ?? []);
  const findings = [...new Map(all.map((finding) => [finding.message, finding])).values()];
  const names = [...new Set(failed.map(({ name }) => `'${name}'`))];
  const count = findings.length === 1 ? 'a problem' : `${findings.length} problems`;
  const lines = [
    `The emulator found ${count} in ${names.length === 1 ? 'kernel' : 'kernels'} ${names.join(', ')}.`,
    ...findings.slice(0, mostFindingsShown).map(({ message }) => message),
  ];
  if (findings.length > mostFindingsShown) lines.push("The rest are in the error's findings.");
  return new WarpkitError('KERNEL_FAULT', lines.join('\n\n'), { findings });
}
