import type { Notice, Notices } from '../server/notices.ts';
import type { Registry } from '../server/registry.ts';
import { Sealer } from '../server/seal.ts';
import type { Store } from '../server/store.ts';
import type { ToolServer } from '../server/tool-server.ts';
import type { SharesSessions } from '../transport/http/session-rules.ts';
import type { SessionLimits, Sessions } from '../transport/http/sessions.ts';
import { Bus } from './bus.ts';
import { type RedisClient, redisBackend } from './redis.ts';
import { SealedStore } from './sealed.ts';
import { SharedSessions } from './sessions.ts';

export type { RedisClient, Store };

export interface SharedStoreOptions {
  /** The same on every replica, and 32 characters or more. It seals the records and the state of requests. */
  secret: string | undefined;
  /** An operation that takes longer fails. Default 2 seconds. */
  timeoutMs?: number;
}

/** A store that makes the servers which use it replicas of one another. */
class SharedStore extends SealedStore implements SharesSessions {
  join(notices: Notices, registry: Registry): void {
    const bus = new Bus<Notice>(this, 'notices', (notice) => notices.deliver(notice));
    registry.sealer = this.sealer;
    notices.relay = (notice) => bus.post(notice);
  }

  sessions(server: ToolServer, limits: SessionLimits): Sessions {
    return new SharedSessions(server, this, limits);
  }
}

/** Shares a server's state through `backend`, which is any implementation of the six operations. */
export function sharedStore(backend: Store, { secret, timeoutMs = 2000 }: SharedStoreOptions): Store {
  if (!secret)
    throw new Error('A shared store needs a secret, the same on every replica. Try: openssl rand -base64 32');
  return new SharedStore(backend, new Sealer(secret), timeoutMs);
}

/** Shares a server's state through Redis or Valkey. `client` comes from the `redis` package, and is connected. */
export function redisStore(client: RedisClient, options: SharedStoreOptions & { prefix?: string }): Store {
  return sharedStore(redisBackend(client, options.prefix ?? 'plainwire:'), options);
}
