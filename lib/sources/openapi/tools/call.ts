import { messageOf } from '../../../jsonrpc/errors.ts';
import type { Context } from '../../../server/index.ts';
import type { Api, OperationName } from '../api.ts';
import { contractOf } from '../document/contract.ts';
import { isRead, type Operation } from '../document/operations.ts';
import { GatewayError } from '../error.ts';
import type { Gateway } from '../gateway.ts';
import { type DocumentName, namedByArgument } from '../locate.ts';
import type { HttpRequest } from '../net/exchange.ts';
import { isRedirect } from '../net/network.ts';
import { buildRequest, type Inputs } from '../request/build.ts';
import { assess, type Expectation } from '../response/expect.ts';
import { valueAt } from '../response/paths.ts';
import { noteworthy, readResponse } from '../response/read.ts';
import { shape } from '../response/shape.ts';
import { Concealer, HIDDEN } from '../secrets.ts';
import { Release } from '../state/release.ts';
import type { Session } from '../state/session.ts';
import { type Reply, withData } from './reply.ts';

export interface CallArguments extends OperationName, Inputs, DocumentName {
  fields?: string[];
  extractVariables?: Record<string, string>;
  authProfile?: string;
  expect?: Expectation;
  sessionId?: string;
}

/** Joins a call's inputs with the credentials that may go to its origin. */
function prepare(
  gateway: Gateway,
  api: Api,
  operation: Operation,
  args: CallArguments,
  session: Session,
  warnings: string[],
) {
  const origin = gateway.credentials.realmOf(api, api.server(operation).origin);
  const release = new Release(session, origin);
  const inputs = release.fill(args);
  const callers = release.credentials(args.authProfile);
  let operators = gateway.credentials.for(api, contractOf(api.root, operation));
  if (operators.length > 0 && origin !== api.origin) {
    release.withheld.push(`The operator's credentials do not go to ${origin}, unless --credential-origin names it.`);
    operators = [];
  }
  // The first to fill a gap wins, and the last to override.
  const credentials = [...callers, ...operators];
  const secrets = gateway.credentials.secretsFor(api).concat(release.secrets, ...credentials.map((one) => one.secrets));
  const { request, shownUrl } = buildRequest(api, operation, inputs, credentials, warnings);
  return { release, secrets, request, shownUrl };
}

function unanswered(error: unknown, { method, url }: HttpRequest): GatewayError {
  if (error instanceof GatewayError) return error;
  const { code } = error as NodeJS.ErrnoException;
  const mayHaveArrived = !isRead(method) && code !== 'ECONNREFUSED' && code !== 'ENOTFOUND';
  return new GatewayError(`The call to ${url.origin} failed: ${messageOf(error) || code}.`, {
    hint: mayHaveArrived
      ? 'The API may have acted on it. Check that before you send it again.'
      : 'Try again if the API is only down, or ask for less with its paging parameters.',
  });
}

/** Stores what `paths` find in `data`, and gives the names that were stored. */
async function extract(
  session: Session,
  paths: Record<string, string>,
  data: unknown,
  origin: string,
  warnings: string[],
) {
  const found = Object.entries(paths).flatMap(([name, path]) => {
    const value = valueAt(data, path);
    if (value === undefined) warnings.push(`extractVariables.${name}: the response has nothing at ${path}.`);
    else if (value === HIDDEN)
      warnings.push(`extractVariables.${name}: ${path} is a hidden credential, and was not stored.`);
    else return [[name, { value, origin }] as const];
    return [];
  });
  if (found.length === 0) return [];
  await session.change((state) => {
    state.variables = { ...state.variables, ...Object.fromEntries(found) };
  });
  return found.map(([name]) => name);
}

function hintFor(status: number, { withheld }: Release, unfed: () => string[]): string | undefined {
  if (isRedirect(status)) {
    return 'The redirect was not followed: it would repeat a write, or take a stored value to another origin.';
  }
  if (status !== 401) return (status === 403 && withheld.join(' ')) || undefined;
  const variables = unfed().join(' and ');
  return [
    ...withheld,
    'If you have logged in or stored an auth profile, pass the sessionId from that reply. If not, do so first.',
    ...(variables ? [`Or the server's operator can set ${variables}.`] : []),
  ].join(' ');
}

export async function callOperation(
  gateway: Gateway,
  args: CallArguments,
  context: Context,
  readsOnly: boolean,
): Promise<Reply> {
  const { limits } = gateway;
  const api = await gateway.api(args, context);
  const { operation, values } = api.find(readsOnly && !args.method ? { ...args, method: 'GET' } : args);
  const { id: operationId, method, path } = operation;
  if (readsOnly && !isRead(method)) {
    throw new GatewayError(`api_read calls GET and HEAD only, and ${operationId} is ${method}.`, {
      hint: 'Use api_execute.',
    });
  }
  const session = await gateway.session(args, context);
  const warnings: string[] = [];
  const given = values ? { ...args, pathParams: { ...values, ...args.pathParams } } : args;
  const {
    request,
    shownUrl: url,
    release,
    secrets,
  } = api.watch(() => prepare(gateway, api, operation, given, session, warnings));
  if (release.bindsAny) await release.bind();

  const response = await gateway.network
    .send(request, {
      trust: api.isOperators ? 'first' : 'none',
      deadline: performance.now() + limits.timeoutMs,
      maxBytes: limits.responseBytes,
      call: context,
      secrets,
      bound: release.used,
    })
    .catch((error) => Promise.reject(unanswered(error, request)));

  const reading = readResponse(response, Concealer.of(secrets), limits.binaryBytes, warnings);
  const { status, headers } = reading;
  const ok = status >= 200 && status < 300;
  const assertions = assess(args.expect ?? {}, reading);
  const { dataJson, truncated } = shape(
    reading,
    response.body.length,
    ok ? args.fields : undefined,
    limits.replyBytes,
    warnings,
  );
  let extracted: string[] | undefined;
  try {
    if (ok && args.extractVariables) {
      const origin = gateway.credentials.realmOf(api, response.url.origin);
      extracted = await extract(session, args.extractVariables, reading.data(), origin, warnings);
    }
    const named = namedByArgument(args) ? api.origin : undefined;
    if (named !== session.state.lastOrigin) await session.noteOrigin(named);
    await session.keepResponse(() => withData(JSON.stringify({ status, url, method, headers, truncated }), dataJson));
  } catch (error) {
    // The API has acted, so its answer must reach the caller whatever becomes of the state.
    warnings.push(messageOf(error));
  }
  return {
    fields: {
      ok,
      status,
      operationId,
      method,
      path,
      url,
      ...api.label,
      headers: method === 'HEAD' || method === 'OPTIONS' ? headers : noteworthy(headers),
      truncated,
      assertions,
      extracted,
      sessionId: session.id,
      warnings: warnings.length > 0 ? warnings.slice(0, 20) : undefined,
      hint: hintFor(status, release, () => gateway.credentials.unfed(api, contractOf(api.root, operation))),
    },
    dataJson,
    // A status that the caller expected is no failure.
    isError: !assertions.passed || (!ok && args.expect?.status === undefined),
    attachment: reading.attachment,
  };
}
