// Cuts a transcript into scenes: each thing that the client said, with all that the server did about it.
import type { JsonObject } from '../../jsonrpc/json.ts';
import type { Serialised } from '../../jsonrpc/messages.ts';
import {
  type Entry,
  type Item,
  idKey,
  isHeader,
  isHttpRefusal,
  isRequest,
  isResponse,
  messagesOf,
  paramsOf,
} from '../format.ts';
import { idRoute, routeOf, routesTo } from '../routes.ts';

export interface Scene {
  line: number;
  /** A request or a notification. */
  cue: JsonObject;
  /** What the server sent before its answer, and what after. */
  before: Step[];
  after: Step[];
  answer?: JsonObject;
  /** The answer's result, once a mock has served it. */
  served?: Serialised;
  isCancelled?: boolean;
}

export interface Step {
  message: JsonObject;
  /** For a request of the server's, the client's response. */
  reply?: JsonObject;
  /** For a change notice, the request that subscribed to it. */
  subscription?: Scene;
}

export const isListening = ({ cue }: Scene) => cue.method === 'subscriptions/listen';

/** Leaves out the requests that the recording does not see to an end, such as those that a crash cut short. */
export async function scenesOf(items: AsyncIterable<Item>): Promise<Scene[]> {
  const cutter = new Cutter();
  for await (const item of items) {
    if (isHeader(item) || isHttpRefusal(item.http?.status, item.message)) continue;
    if (item.event === 'close' && item.http?.method === 'POST') cutter.drop(item);
    for (const message of messagesOf(item)) {
      if (item.from === 'client') cutter.fromClient(message, item);
      else cutter.fromServer(message, item);
    }
  }
  return cutter.scenes.filter(
    (scene) => !isRequest(scene.cue) || scene.answer || scene.isCancelled || isListening(scene),
  );
}

class Cutter {
  readonly scenes: Scene[] = [];
  /** By connection, and then by route or by HTTP exchange. */
  readonly #routes = new Map<string, Scene>();
  /** The requests that are running on each connection, and the scene that it last began. */
  readonly #connections = new Map<Entry['connection'], { running: Scene[]; last: Scene }>();
  readonly #questions = new Map<string, Step>();

  fromClient(message: JsonObject, { connection, line, http }: Entry & { line: number }): void {
    if (isResponse(message)) {
      // With no session, a response comes on a connection of its own.
      const step = this.#questions.get(`${connection} ${idKey(message.id)}`) ?? this.#questions.get(idKey(message.id));
      if (step) step.reply ??= message;
    } else if (message.method === 'notifications/cancelled') {
      const scene = this.#routes.get(`${connection} ${idRoute(paramsOf(message).requestId)}`);
      if (scene) this.#cancel(scene, connection);
    } else if (typeof message.method === 'string') {
      const scene: Scene = { line, cue: message, before: [], after: [] };
      const running = this.#connections.get(connection)?.running ?? [];
      this.scenes.push(scene);
      this.#connections.set(connection, { running, last: scene });
      if (!isRequest(message)) return;
      if (!isListening(scene)) running.push(scene);
      for (const route of routesTo(message)) this.#routes.set(`${connection} ${route}`, scene);
      if (http?.exchange) this.#routes.set(`${connection} ${http.exchange}`, scene);
    }
  }

  fromServer(message: JsonObject, { connection, http }: Entry): void {
    const named = this.#routes.get(`${connection} ${routeOf(message)}`);
    if (isResponse(message)) {
      if (named) named.answer ??= message;
      if (named) this.#stop(named, connection);
      return;
    }
    if (message.method === 'ping' || (!named && routeOf(message) !== undefined)) return;
    const { running, last } = this.#connections.get(connection) ?? {};
    const step: Step = { message };
    let scene = named ?? this.#routes.get(`${connection} ${http?.exchange}`) ?? running?.at(-1) ?? last;
    if (scene && isListening(scene) && message.method !== 'notifications/subscriptions/acknowledged') {
      // A change comes of whatever the client did last.
      step.subscription = scene;
      scene = running?.at(-1) ?? this.scenes.at(-1);
    }
    scene?.[scene.answer || !isRequest(scene.cue) ? 'after' : 'before'].push(step);
    if (isRequest(message))
      this.#questions.set(`${connection} ${idKey(message.id)}`, step).set(idKey(message.id), step);
  }

  drop({ connection, http }: Entry): void {
    const scene = this.#routes.get(`${connection} ${http?.exchange}`);
    if (scene) this.#cancel(scene, connection);
  }

  #cancel(scene: Scene, connection: Entry['connection']): void {
    scene.isCancelled = true;
    this.#stop(scene, connection);
  }

  #stop(scene: Scene, connection: Entry['connection']): void {
    const running = this.#connections.get(connection)?.running ?? [];
    const index = running.indexOf(scene);
    if (index !== -1) running.splice(index, 1);
  }
}
