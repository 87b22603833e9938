import { setTimeout } from 'node:timers/promises';
import t from 'tap';
import { CU, RawDriver, emulatorOnly } from './raw-driver.mjs';

const out = new BigUint64Array(1);
const RELAXED = CU.STREAM_CAPTURE_MODE_RELAXED;

function recorded(cu, stream = cu.stream, flags = 0) {
  const event = cu.make('cuEventCreate', flags);
  cu.must('cuEventRecord', event, stream);
  return event;
}

t.test('a held stream is not ready, and holds up no other', async (t) => {
  const cu = new RawDriver(t);
  const other = cu.newStream();
  const words = cu.pinnedWords(2);
  const release = cu.hold();
  cu.launch('store', {}, words, 1n);
  const event = recorded(cu);
  cu.launch('store', { stream: other }, words.subarray(1), 2n);
  cu.must('cuStreamSynchronize', other);
  t.strictSame([...words], [0, 2]);
  t.equal(cu.call('cuStreamQuery', cu.stream), 'NOT_READY');
  t.equal(cu.call('cuEventQuery', event), 'NOT_READY');
  release();
  cu.must('cuEventSynchronize', event);
  t.equal(cu.call('cuStreamQuery', cu.stream), 'SUCCESS');
  t.strictSame([...words], [1, 2]);
});

t.test('a stream waits for an event as it was recorded then', async (t) => {
  const cu = new RawDriver(t);
  const [follower, idle] = [cu.newStream(), cu.newStream()];
  const words = cu.pinnedWords(1);
  const release = cu.hold();
  cu.launch('store', {}, words, 1n);
  const event = recorded(cu);
  cu.must('cuStreamWaitEvent', follower, event, 0);
  cu.launch('store', { stream: follower }, words, 2n);
  cu.must('cuEventRecord', event, idle);
  cu.must('cuEventSynchronize', event);
  cu.must('cuEventDestroy', event);
  t.equal(cu.call('cuStreamQuery', follower), 'NOT_READY');
  release();
  cu.must('cuStreamSynchronize', follower);
  t.equal(words[0], 2);
});

t.test('queued work outlives its stream, its pageable source and a later free', async (t) => {
  const cu = new RawDriver(t);
  const stream = cu.newStream();
  const words = cu.pinnedWords(2);
  const scratch = cu.make('cuMemAllocFromPoolAsync', 8, cu.newPool(), stream);
  const source = Uint32Array.of(5, 5);
  const release = cu.hold(stream);
  cu.must('cuMemcpyAsync', scratch, source, 8, stream);
  source.fill(0);
  cu.launch('store', { stream }, scratch, 6n);
  cu.must('cuMemcpyAsync', words, scratch, 8, stream);
  cu.must('cuMemFreeAsync', scratch, stream);
  const event = recorded(cu, stream);
  cu.must('cuStreamDestroy', stream);
  release();
  cu.must('cuEventSynchronize', event);
  t.strictSame([...words], [6, 5]);
});

t.test('only recorded, finished, timing events have a time between them', async (t) => {
  const cu = new RawDriver(t);
  const elapsed = new Float32Array(1);
  const unrecorded = cu.make('cuEventCreate', 0);
  const untimed = recorded(cu, cu.stream, CU.EVENT_DISABLE_TIMING);
  const start = recorded(cu);
  cu.must('cuEventSynchronize', start);
  const release = cu.hold();
  const end = recorded(cu);
  t.equal(cu.call('cuEventCreate', out, 1 << 10), 'INVALID_VALUE');
  t.equal(cu.call('cuEventQuery', unrecorded), 'SUCCESS');
  t.equal(cu.call('cuEventElapsedTime', elapsed, start, end), 'NOT_READY');
  await setTimeout(30);
  release();
  cu.must('cuEventSynchronize', end);
  t.equal(cu.call('cuEventElapsedTime', elapsed, unrecorded, end), 'INVALID_HANDLE');
  t.equal(cu.call('cuEventElapsedTime', elapsed, untimed, end), 'INVALID_HANDLE');
  t.equal(cu.call('cuEventElapsedTime', elapsed, start, end), 'SUCCESS');
  t.ok(elapsed[0] > 20, 'it covers the time that the stream was held');
});

t.test('a capture runs nothing, and its graph runs each time, branches and all', async (t) => {
  const cu = new RawDriver(t);
  const branch = cu.newStream();
  const device = cu.make('cuMemAlloc', 8);
  const words = cu.pinnedWords(2);
  cu.kernel('store');
  cu.must('cuStreamBeginCapture', cu.stream, RELAXED);
  cu.must('cuMemsetD32Async', device, 1, 2, cu.stream);
  cu.must('cuStreamWaitEvent', branch, recorded(cu), 0);
  cu.launch('store', { stream: branch }, device, 2n);
  cu.must('cuStreamWaitEvent', cu.stream, recorded(cu, branch), 0);
  cu.must('cuMemcpyAsync', words, device, 8, cu.stream);
  cu.must('cuStreamEndCapture', cu.stream, out);
  const graph = out[0];
  const executable = cu.make('cuGraphInstantiateWithFlags', graph, 0);
  cu.must('cuGraphDestroy', graph);
  for (const stream of [cu.stream, branch]) {
    cu.must('cuStreamSynchronize', stream);
    t.strictSame([...words], [0, 0]);
    cu.must('cuGraphLaunch', executable, stream);
    cu.must('cuStreamSynchronize', stream);
    t.strictSame([...words], [2, 1]);
    words.fill(0);
  }
  cu.must('cuGraphExecDestroy', executable);
});

t.test('captures begin and end in pairs', async (t) => {
  const cu = new RawDriver(t);
  t.equal(cu.call('cuStreamEndCapture', cu.stream, out), 'ILLEGAL_STATE');
  t.equal(cu.call('cuStreamBeginCapture', null, RELAXED), 'STREAM_CAPTURE_UNSUPPORTED');
  cu.must('cuStreamBeginCapture', cu.stream, RELAXED);
  t.equal(cu.call('cuStreamBeginCapture', cu.stream, RELAXED), 'ILLEGAL_STATE');
  cu.call('cuStreamEndCapture', cu.stream, out);
});

t.test('a wait spoils a capture, and the stream works again after it', async (t) => {
  const cu = new RawDriver(t);
  const device = cu.make('cuMemAlloc', 4);
  for (const wait of ['cuStreamQuery', 'cuStreamSynchronize']) {
    cu.must('cuStreamBeginCapture', cu.stream, RELAXED);
    t.equal(cu.call(wait, cu.stream), 'STREAM_CAPTURE_UNSUPPORTED');
    t.equal(cu.call('cuMemsetD32Async', device, 1, 1, cu.stream), 'STREAM_CAPTURE_INVALIDATED');
    t.equal(cu.call('cuStreamEndCapture', cu.stream, out), 'STREAM_CAPTURE_INVALIDATED');
    t.equal(cu.call(wait, cu.stream), 'SUCCESS');
  }
});

t.test('a capture is closed to the work around it', async (t) => {
  const cu = new RawDriver(t);
  const other = cu.newStream();
  const device = cu.make('cuMemAlloc', 4);
  const within = (body) => {
    cu.must('cuStreamBeginCapture', cu.stream, RELAXED);
    body();
    return cu.call('cuStreamEndCapture', cu.stream, out);
  };
  const outside = recorded(cu, other);
  within(() => {
    t.equal(cu.call('cuStreamWaitEvent', cu.stream, outside, 0), 'STREAM_CAPTURE_ISOLATION');
  });
  within(() => t.equal(cu.call('cuEventQuery', recorded(cu)), 'CAPTURED_EVENT'));
  within(() => {
    cu.must('cuStreamBeginCapture', other, RELAXED);
    t.equal(cu.call('cuStreamWaitEvent', other, recorded(cu), 0), 'STREAM_CAPTURE_MERGE');
    cu.call('cuStreamEndCapture', other, out);
  });
  const unjoined = within(() => {
    cu.must('cuStreamWaitEvent', other, recorded(cu), 0);
    cu.must('cuMemsetD32Async', device, 1, 1, other);
  });
  t.equal(unjoined, 'STREAM_CAPTURE_UNJOINED');
});

t.test('an event belongs to one device, and any may wait for it', emulatorOnly, async (t) => {
  const first = new RawDriver(t);
  const release = first.hold();
  const event = recorded(first);
  const second = new RawDriver(t);
  t.equal(second.call('cuEventRecord', event, second.stream), 'INVALID_HANDLE');
  second.must('cuStreamWaitEvent', second.stream, event, 0);
  t.equal(second.call('cuStreamQuery', second.stream), 'NOT_READY');
  release();
  t.equal(second.call('cuStreamSynchronize', second.stream), 'SUCCESS');
});

t.test('closing ends a running kernel, and no wait calls that success', emulatorOnly, async (t) => {
  const cu = new RawDriver(t);
  const words = cu.pinnedWords(1);
  cu.hold();
  cu.launch('store', {}, words, 1n);
  cu.backend.close();
  t.equal(cu.call('cuStreamSynchronize', cu.stream), 'CONTEXT_IS_DESTROYED');
  t.equal(words[0], 0);
  t.equal(cu.call('cuMemFreeHost', words), 'SUCCESS');
});
