// The leanest clients that will do, so that the server is what is measured.
import { once } from 'node:events';
import { connect } from 'node:net';
import type { Child } from './child.ts';

export interface Outgoing {
  body: string;
  /** Header lines for HTTP, each ending in CRLF. */
  headers: string;
}

export interface Wire {
  /** Called with each message that the server sends. */
  onMessage(text: string): void;
  send(message: Outgoing): void;
  /** Sends a message that gets no reply. */
  notify(message: Outgoing): Promise<unknown>;
  /** Drops idle connections, which a server would otherwise time out between rounds. */
  rest(): void;
}

const NEWLINE = 10;

export function stdioWire({ process: { stdin, stdout } }: Child): Wire {
  let partial: Buffer[] = [];
  let queued = '';
  const flush = () => {
    stdin.write(queued);
    queued = '';
  };
  const wire: Wire = {
    onMessage() {},
    send({ body }) {
      if (queued === '') queueMicrotask(flush);
      queued += `${body}\n`;
    },
    notify: async (message) => wire.send(message),
    rest() {},
  };
  stdout.on('data', (chunk: Buffer) => {
    const end = chunk.lastIndexOf(NEWLINE);
    if (end < 0) return void partial.push(chunk);
    const lines = Buffer.concat([...partial, chunk.subarray(0, end)]).toString();
    partial = [chunk.subarray(end + 1)];
    for (const line of lines.split('\n')) wire.onMessage(line);
  });
  return wire;
}

/** The body of a response, once all of it has come. Text is latin1, so that an index is a byte offset. */
function completeBody(head: string, rest: string) {
  const length = /^content-length: *(\d+)/im.exec(head);
  if (length) return rest.length >= Number(length[1]) ? rest : undefined;
  let body = '';
  for (let at = 0; at < rest.length; ) {
    const start = rest.indexOf('\r\n', at) + 2;
    if (start === 1) return undefined;
    const size = Number.parseInt(rest.slice(at, start), 16);
    at = start + size + 2;
    if (size === 0) return at <= rest.length ? body : undefined;
    body += rest.slice(start, start + size);
  }
  return undefined;
}

function messagesIn(head: string, body: string) {
  const text = Buffer.from(body, 'latin1').toString();
  if (!/^content-type: *text\/event-stream/im.test(head)) return text ? [text] : [];
  return Array.from(text.matchAll(/^data: ?(\S.*)$/gm), (event) => event[1]);
}

/** Keep-alive connections, opened as needed, that each carry one request at a time. */
export function httpWire(url: URL, commonHeaders = ''): Wire {
  const start = `POST ${url.pathname} HTTP/1.1\r\nHost: ${url.host}\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n${commonHeaders}`;
  const idle: ReturnType<typeof connect>[] = [];
  let session = '';

  function open() {
    const socket = connect({ host: url.hostname, port: Number(url.port), noDelay: true }).setEncoding('latin1');
    let head = '';
    let received = '';
    socket.on('data', (chunk: string) => {
      received += chunk;
      if (head === '') {
        const end = received.indexOf('\r\n\r\n');
        if (end < 0) return;
        [head, received] = [received.slice(0, end), received.slice(end + 4)];
      }
      const body = completeBody(head, received);
      if (body === undefined) return;
      if (!head.startsWith('HTTP/1.1 20')) throw new Error(`${url} answered ${head}\n\n${body}`);
      session ||= /^mcp-session-id:.*/im.exec(head)?.[0].concat('\r\n') ?? '';
      const messages = messagesIn(head, body);
      head = received = '';
      idle.push(socket);
      socket.emit('answered');
      for (const message of messages) wire.onMessage(message);
    });
    return socket;
  }

  function post({ body, headers }: Outgoing) {
    const socket = idle.pop() ?? open();
    socket.write(`${start}${session}${headers}Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
    return socket;
  }

  const wire: Wire = {
    onMessage() {},
    send: post,
    notify: (message) => once(post(message), 'answered'),
    rest() {
      for (const socket of idle.splice(0)) socket.destroy();
    },
  };
  return wire;
}
