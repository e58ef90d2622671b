import { messageOf, type RpcError } from '../jsonrpc/errors.ts';
import { Refusal, UNAVAILABLE } from '../protocol/errors.ts';
import type { Connection } from './connection.ts';
import type { Origin } from './context.ts';
import type { Tap } from './registry.ts';

export class Taps {
  readonly #taps: Tap[] = [];

  add(tap: Tap): void {
    this.#taps.push(tap);
  }

  /** Shows an incoming message, and gives the origin through which the taps see its replies too. */
  incoming(connection: Connection, text: string, origin: Origin): Origin {
    const { http, caller, answerOnly } = origin;
    const failure = this.#show('client', connection, text, origin);
    return {
      http,
      caller,
      answerOnly,
      refusal: origin.refusal ?? failure,
      send: (message) => {
        this.outgoing(connection, message, origin);
        origin.send(message);
      },
      end: (answer, error) => {
        if (answer !== undefined) this.outgoing(connection, answer, origin);
        origin.end(answer, error);
      },
    };
  }

  /** A tap that fails here holds nothing back: the work is done, and its caller must learn how it went. */
  outgoing(connection: Connection, text: string, origin?: Origin): void {
    this.#show('server', connection, text, origin);
  }

  #show(from: 'client' | 'server', connection: Connection, text: string, origin?: Origin): RpcError | undefined {
    const message = { from, text, connection, caller: origin?.caller, http: origin?.http !== undefined };
    try {
      for (const tap of this.#taps) tap(message);
      return undefined;
    } catch (error) {
      return new Refusal(503, UNAVAILABLE, messageOf(error));
    }
  }
}
