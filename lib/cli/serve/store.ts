import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { RedisClient } from '../../store/redis.ts';
import { CommandError, EXIT_NO_CONNECTION } from '../command.ts';
import { defineFeature } from './feature.ts';

interface Connectable extends RedisClient {
  connect(): Promise<unknown>;
  on(event: 'error' | 'ready', listener: (error: NodeJS.ErrnoException) => void): unknown;
}

export default defineFeature({
  flags: {
    store: { value: 'URL', help: 'Share state with other replicas through redis://...; needs PLAINWIRE_SECRET' },
  },

  async apply({ store: url = '' }, server) {
    if (!/^rediss?:\/\//.test(url)) throw new CommandError('--store takes a redis:// or rediss:// URL');
    const secret = process.env.PLAINWIRE_SECRET;
    if (!secret) {
      throw new CommandError('--store needs PLAINWIRE_SECRET, the same on every replica. Try: openssl rand -base64 32');
    }
    const client = loadRedis().createClient({ url });
    const { redisStore } = await import('../../store/index.ts');
    server.store = redisStore(client, { secret });
    await connect(client);
  },
});

/** `redis` is the user's own install, beside their project or beside ours. */
function loadRedis(): { createClient(options: { url: string }): Connectable } {
  for (const base of [join(process.cwd(), 'index.js'), import.meta.url]) {
    try {
      return createRequire(base)('redis');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error;
    }
  }
  throw new CommandError('--store needs the redis package. Install it with: npm install redis');
}

/** A store that is down at the start is an error. Later the client reconnects, and each outage is reported once. */
function connect(client: Connectable): Promise<void> {
  return new Promise((resolve, reject) => {
    let isUp = false;
    client.on('error', (error) => {
      const message = `The store is unavailable: ${error.message || error.code}`;
      reject(new CommandError(message, EXIT_NO_CONNECTION));
      if (isUp) console.error(message);
      isUp = false;
    });
    client.on('ready', () => {
      isUp = true;
      resolve();
    });
    client.connect().catch(reject);
  });
}
