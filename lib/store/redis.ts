import type { Store } from '../server/store.ts';

/** What is used of a client from the `redis` package, which also speaks to Valkey. */
export interface RedisClient {
  readonly isReady: boolean;
  sendCommand(args: string[]): Promise<unknown>;
  duplicate(): RedisSubscriber;
}

export interface RedisSubscriber {
  connect(): Promise<unknown>;
  on(event: 'error', listener: () => void): unknown;
  subscribe(channel: string, listener: (message: string) => void): Promise<unknown>;
  unsubscribe(channel: string, listener: (message: string) => void): Promise<unknown>;
  unref(): void;
}

/** Sets KEYS[1] to ARGV[2] if it still holds ARGV[1], where no value counts as an empty one. */
const SWAP = `if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
return 1`;
const MAX_SWAPS = 100;

/** The store's six operations as Redis commands, on keys and channels that start with `prefix`. */
export function redisBackend(client: RedisClient, prefix: string): Store {
  let subscriber: Promise<RedisSubscriber> | undefined;

  const command = async (...args: string[]): Promise<unknown> => {
    // The client would queue the command, and run it long after its caller was told that it had failed.
    if (!client.isReady) throw new Error('there is no connection to Redis');
    return client.sendCommand(args);
  };
  const get = async (key: string) => ((await command('GET', prefix + key)) as string | null) ?? undefined;
  const openSubscriber = async (): Promise<RedisSubscriber> => {
    const connection = client.duplicate();
    // It reconnects and subscribes again by itself, and the user's own client reports the same outage.
    connection.on('error', () => {});
    connection.unref();
    await connection.connect();
    return connection;
  };

  return {
    get,
    async set(key, value, ttlMs) {
      await command('SET', prefix + key, value, 'PX', `${Math.ceil(ttlMs)}`);
    },
    async update(key, change, ttlMs) {
      for (let swaps = 0; swaps < MAX_SWAPS; swaps++) {
        const before = await get(key);
        const after = await change(before);
        if (after === undefined) return before;
        if (await command('EVAL', SWAP, '1', prefix + key, before ?? '', after, `${Math.ceil(ttlMs)}`)) return after;
      }
      throw new Error(`a record was changed by others ${MAX_SWAPS} times in a row`);
    },
    async delete(key) {
      await command('DEL', prefix + key);
    },
    async publish(channel, message) {
      await command('PUBLISH', prefix + channel, message);
    },
    async subscribe(channel, listener) {
      subscriber ??= openSubscriber();
      const connection = await subscriber;
      await connection.subscribe(prefix + channel, listener);
      return () => void connection.unsubscribe(prefix + channel, listener).catch(() => {});
    },
  };
}
