import { messageOf, type RpcError } from '../jsonrpc/errors.ts';
import { Refusal, UNAVAILABLE } from '../protocol/errors.ts';
import type { Connection } from './connection.ts';
import type { Origin } from './context.ts';

/** Shows an incoming message to the taps, and gives the origin through which they see its replies too. */
export function tapIncoming(connection: Connection, text: string, origin: Origin): Origin {
  const { http, caller, answerOnly } = origin;
  const failure = show('client', connection, text, origin);
  return {
    http,
    caller,
    answerOnly,
    refusal: origin.refusal ?? failure,
    send(message) {
      tapOutgoing(connection, message, origin);
      origin.send(message);
    },
    end(answer, error) {
      if (answer !== undefined) tapOutgoing(connection, answer, origin);
      origin.end(answer, error);
    },
  };
}

/** A tap that fails here holds nothing back: the work is done, and its caller must learn how it went. */
export function tapOutgoing(connection: Connection, text: string, origin?: Origin): void {
  show('server', connection, text, origin);
}

function show(from: 'client' | 'server', connection: Connection, text: string, origin?: Origin): RpcError | undefined {
  const message = { from, text, connection, caller: origin?.caller, http: origin?.http !== undefined };
  try {
    for (const tap of connection.registry.taps) tap(message);
    return undefined;
  } catch (error) {
    return new Refusal(503, UNAVAILABLE, messageOf(error));
  }
}
