// node:http costs a fraction of what `fetch` does, and has no time limit on a silent stream.
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { isPromise } from '../../jsonrpc/awaitable.ts';
import { VERSION } from '../../version.ts';
import { fetchSender } from './fetch-sender.ts';
import { HttpEndpoint, type HttpResponse, type HttpSender, type UrlTarget } from './http-endpoint.ts';

let https: typeof import('node:https') | undefined;

export function nodeEndpoint(target: UrlTarget): HttpEndpoint {
  // Firewalls in front of hosted servers often refuse a request that names no agent.
  const agent = { 'user-agent': `plainwire/${VERSION}` };
  return new HttpEndpoint(target, target.fetch ? fetchSender(target.fetch) : sendWithNode, agent);
}

/** Through the global agents, which keep connections alive and are where a program sets its proxy. */
export const sendWithNode: HttpSender = async (url, { method, headers, body, onStart }) => {
  const secure = url.protocol === 'https:';
  if (secure) https ??= await import('node:https');
  const send = secure && https ? https.request : httpRequest;
  return new Promise((resolve, reject) => {
    const hostname = url.hostname.replace(/^\[|\]$/g, '');
    const request = send({ hostname, port: url.port, path: url.pathname + url.search, method, headers });
    request.on('error', reject).on('response', (response) => resolve(wrap(response)));
    request.end(body);
    onStart?.(() => request.destroy(new Error('the client hung up')));
  });
};

function wrap(response: IncomingMessage): HttpResponse {
  return {
    status: response.statusCode as number,
    headers: response.headers as HttpResponse['headers'],
    read: (onChunk) =>
      new Promise((resolve, reject) => {
        const cutShort = () => reject(new Error('the response was cut short'));
        const fail = (error: unknown) => {
          reject(error);
          response.destroy();
        };
        if (response.destroyed) cutShort();
        response.on('error', cutShort).on('end', resolve);
        response.on('data', (chunk) => {
          try {
            const wait = onChunk(chunk);
            if (!isPromise(wait)) return;
            response.pause();
            wait.then(() => response.resume(), fail);
          } catch (error) {
            fail(error);
          }
        });
      }),
    // A body that has all arrived is drained, which keeps the connection for the next request.
    discard: () => (response.complete ? response.resume() : response.destroy()),
  };
}
