import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { encodeEvent, LineFramer, SseFramer } from '../../lib/jsonrpc/index.ts';

const runs = { seed: 1, numRuns: Number(process.env.PLAINWIRE_FUZZ_RUNS ?? 300) };
const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
const line = fc.string({ unit: 'binary', maxLength: 30 }).map((text) => JSON.stringify(text));

/** Pushes through one buffer that is then overwritten, as a socket's may be. */
function feed(framer, input, chunkSizes) {
  const bytes = Buffer.from(input);
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const chunk = Uint8Array.from(bytes.subarray(at, at + chunkSizes[turn % chunkSizes.length]));
    at += chunk.length;
    framer.push(chunk);
    chunk.fill(0);
  }
}

function lines(input, chunkSizes, maxBytes) {
  const seen = [];
  const framer = new LineFramer({ line: (text) => seen.push(text), fault: ({ code }) => seen.push(code) }, maxBytes);
  feed(framer, input, chunkSizes);
  framer.end();
  return seen;
}

function sse(input, chunkSizes, maxLength) {
  const seen = [];
  const framer = new SseFramer(({ type, data }) => seen.push([type, data, framer.lastEventId]), maxLength);
  feed(framer, input, chunkSizes);
  return { seen, retry: framer.retry };
}

test('a BOM, CRLF, blank lines and a last line with no newline are read', () => {
  for (const size of [1, 1000]) assert.deepEqual(lines('\ufeff{"a":"é"}\r\n\r\n \n[2]', [size]), ['{"a":"é"}', '[2]']);
});

test('a line that is not UTF-8 is one fault, and the next line is read', () => {
  assert.deepEqual(lines(Buffer.from([0x22, 0xff, 0x22, 10, 0x31, 10]), [2]), [-32700, '1']);
});

test('lines are the same under any chunking, and each one over the limit is one fault', () => {
  const property = fc.property(fc.array(line), sizes, (sent, chunkSizes) => {
    const expected = sent.map((text) => (Buffer.byteLength(text) > 40 ? -32600 : text));
    assert.deepEqual(lines(sent.join('\n'), chunkSizes, 40), expected);
  });
  fc.assert(property, runs);
});

test('a line of many megabytes is read whole', () => {
  const long = 'x'.repeat(9_000_000);
  assert.deepEqual(
    lines(`${long}\n1\n`, [65_536]).map((text) => text.length),
    [long.length, 1],
  );
});

test('event streams follow the HTML standard', () => {
  const stream =
    '\ufeff: comment\nretry: 250\nid: 7\ndata:a\ndata\ndata:  b\n\nevent: endpoint\rdata: /x\r\rid: 8\nretry: x\n\nid: 9\ndata: cut';
  for (const size of [1, 1000]) {
    assert.deepEqual(sse(stream, [size]), {
      seen: [
        ['message', 'a\n\n b', '7'],
        ['endpoint', '/x', '7'],
      ],
      retry: 250,
    });
  }
});

test('events are the same under any chunking and any line ending', () => {
  const property = fc.property(
    fc.array(line),
    sizes,
    fc.constantFrom('\n', '\r', '\r\n'),
    (sent, chunkSizes, ending) => {
      const stream = sent.map((data, index) => encodeEvent(data, `${index}`)).join('');
      const expected = sent.map((data, index) => ['message', data, `${index}`]);
      assert.deepEqual(sse(stream.replaceAll('\n', ending), chunkSizes).seen, expected);
    },
  );
  fc.assert(property, runs);
});

test('an event over the limit is refused, in one line or in many', () => {
  assert.throws(() => sse(`data: ${'x'.repeat(200)}`, [10], 100), /over the limit of 100/);
  assert.throws(() => sse('data: xxxxxxxxx\n'.repeat(20), [1000], 100), /over the limit of 100/);
});
