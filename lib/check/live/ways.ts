// From a target to a way of connecting. HTTP's code is loaded only for a URL.
import type { Authorizer } from '../../client/authorizer.ts';
import { withKnownSecrets } from '../../transcript/credentials.ts';
import type { Redactor } from '../../transcript/redact.ts';
import { dialFor, type Target } from '../../transcript/wires/target.ts';
import type { UrlTarget } from '../../transport/client/http-endpoint.ts';
import type { Transport } from '../traffic/seen.ts';
import { UsageError } from '../usage.ts';
import { type Connect, overWire } from './line.ts';
import type { Survey } from './survey.ts';

export interface Way {
  connect: Connect;
  /** Ends what was started for sessions that never came. */
  close?(): Promise<unknown>;
  transport?: Transport;
  url?: URL;
  /** Whether the user gave headers of their own, which may be credentials in a scheme other than OAuth. */
  hasOwnHeaders?: boolean;
  /** Whether any request has carried those, or a token. */
  hasCredentials?: boolean;
  /** Why the target's authorizer could not get us in. */
  denial?: unknown;
  /** Says whether the server is on HTTP+SSE and, if so, moves the survey to that. */
  speaksOldHttp?(survey: Survey): Promise<boolean>;
}

/** `redactor` learns the target's credentials. `copies` of a program may run at once. */
export async function wayTo(target: Target, redactor: Redactor, copies = 1): Promise<Way> {
  if (typeof target === 'string' || target instanceof URL)
    throw new UsageError('Name the server as { url } or { command, args }');
  if (typeof target === 'function' || 'connect' in target)
    return { connect: overWire(await dialFor(target, redactor)) };
  if ('command' in target) return (await import('./stdio.ts')).overStdio(withKnownSecrets(target, redactor), copies);
  return wayToUrl(withKnownSecrets(target, redactor), redactor);
}

async function wayToUrl(target: UrlTarget, redactor: Redactor): Promise<Way> {
  const [{ HttpLine }, { nodeEndpoint }] = await Promise.all([
    import('./http.ts'),
    import('../../transport/client/node-sender.ts'),
  ]);
  const given = target.auth;
  // A denial is something to check, and a 403 is often what a probe hopes for.
  const auth: Authorizer | undefined = given && {
    async header(url) {
      const header = await given.header(url);
      way.hasCredentials ||= header !== undefined;
      return header;
    },
    async recover(denial) {
      try {
        return denial.status === 401 && (await given.recover(denial));
      } catch (error) {
        way.denial = error;
        return false;
      }
    },
  };
  const own = nodeEndpoint({ ...target, auth });
  const anonymous = nodeEndpoint({ url: own.url, fetch: target.fetch });
  const hasOwnHeaders = Object.keys(own.headers).some((name) => own.headers[name] !== anonymous.headers[name]);
  const way: Way = {
    connect: (listener) => new HttpLine({ own, anonymous }, listener),
    transport: 'http',
    url: own.url,
    hasOwnHeaders,
    hasCredentials: hasOwnHeaders,
    async speaksOldHttp(survey) {
      const streams = await survey.session(async (session) => {
        const { headers } = await session.exchange(undefined, { method: 'GET' });
        return headers['content-type']?.startsWith('text/event-stream') === true;
      });
      if (streams)
        Object.assign(survey, {
          connect: overWire(await dialFor({ ...target, auth }, redactor)),
          transport: undefined,
        });
      return streams;
    },
  };
  return way;
}
