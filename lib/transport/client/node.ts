// `plainwire/client` on Node, Bun and Deno.
import { Client } from '../../client/client.ts';
import type { ClientOptions } from '../../client/options.ts';
import type { Transport } from '../../client/transport.ts';
import type { UrlTarget } from './http-endpoint.ts';
import { type LocalTarget, localTransport, names } from './local.ts';
import type { CommandTarget } from './server-process.ts';

export * from '../../client/index.ts';
export type { CommandTarget, LocalTarget, UrlTarget };

export type ConnectOptions = (CommandTarget | UrlTarget | LocalTarget) & ClientOptions;

/** Starts or reaches a server, and finds out which revision it speaks. */
export async function connect(options: ConnectOptions): Promise<Client> {
  return Client.open(await transportFor(options), options);
}

async function transportFor(target: ConnectOptions): Promise<Transport> {
  if (names(target, 'command')) {
    return (await import('./stdio.ts')).stdioTransport(target, target.maxMessageBytes);
  }
  if (!names(target, 'url')) return localTransport(target);
  const [{ httpTransport }, { nodeEndpoint }] = await Promise.all([
    import('./streamable-http.ts'),
    import('./node-sender.ts'),
  ]);
  return httpTransport(nodeEndpoint(target), target.maxMessageBytes);
}
