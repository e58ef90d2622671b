import type { Authenticator } from './authenticator.ts';

export interface HttpOptions {
  /** The path of the endpoint. `serveHttp` defaults to `/mcp`; a handler that you mount answers any path. */
  path?: string;
  /** Host names that the server is reached by, besides localhost. Any other Host header gets a 403. */
  allowedHosts?: readonly string[];
  /** Origins, such as `https://app.example.com`, whose pages may call the server. Only these get CORS headers. */
  allowedOrigins?: readonly string[];
  /** The bearer token that every request must carry. On Node the default is `PLAINWIRE_TOKEN`. If named, it must be set. */
  token?: string;
  /** Takes the place of `token`. See `plainwire/auth`. */
  auth?: Authenticator;
  /** JSON to serve to any GET of these paths, with no token, such as `{ '/health': { status: 'ok' } }`. */
  routes?: Record<string, unknown>;
  /** Default 8 MiB. */
  maxBodyBytes?: number;
  /** Requests that have no answer yet, and open streams. More get a 503. Default 10,000. */
  maxInFlight?: number;
  /** Legacy sessions. At the cap, the one that has been idle longest is ended. Default 10,000. */
  maxSessions?: number;
  /** Default 30 minutes. */
  sessionIdleMs?: number;
  /** The time between comments on an event stream. Default 15 seconds, and 5 with `fetchHandler`. */
  keepAliveMs?: number;
}
