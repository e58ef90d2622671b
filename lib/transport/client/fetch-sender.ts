import { ConnectionError } from '../../client/errors.ts';
import type { HttpSender, UrlTarget } from './http-endpoint.ts';

export function fetchSender(send: NonNullable<UrlTarget['fetch']> = fetch): HttpSender {
  return async (url, { method, headers, body, onStart }) => {
    const controller = new AbortController();
    const discard = () => controller.abort();
    onStart?.(discard);
    const { signal } = controller;
    const response = await send(url, { method, headers, body: body as string, signal, redirect: 'manual' });
    // A page is not told where a redirect leads, so it cannot check that the headers would stay with their origin.
    if (response.type === 'opaqueredirect') throw new ConnectionError(`${url.pathname} redirects: use the final URL`);
    const received: Record<string, string> = {};
    response.headers.forEach((value, name) => {
      received[name] = value;
    });
    return {
      status: response.status,
      headers: received,
      async read(onChunk) {
        const reader = response.body?.getReader();
        if (!reader) return;
        // A `fetch` that calls a handler directly may take no notice of the signal.
        signal.addEventListener('abort', () => reader.cancel().catch(() => {}));
        try {
          for (let part = await reader.read(); !part.done; part = await reader.read()) await onChunk(part.value);
          signal.throwIfAborted();
        } catch (error) {
          discard();
          throw error;
        }
      },
      discard,
    };
  };
}
