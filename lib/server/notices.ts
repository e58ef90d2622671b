import type { JsonObject } from '../jsonrpc/json.ts';

export type ListName = 'tools' | 'resources' | 'prompts';

/** A list has changed, or the resource at a URI has. */
export type Notice = { list: ListName } | { uri: string };

export const notificationOf = (notice: Notice): [method: string, params?: JsonObject] =>
  'uri' in notice ? ['notifications/resources/updated', notice] : [`notifications/${notice.list}/list_changed`];

/** Carries changes to whichever connections are listening. */
export class Notices {
  /** Set where other replicas must hear too. */
  relay: ((notice: Notice) => void) | undefined;
  readonly #listeners = new Set<(notice: Notice) => void>();
  readonly #changed = new Set<ListName>();

  /** Returns the function that stops listening. */
  listen(listener: (notice: Notice) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Changes that are made in one turn of the event loop give one notice. */
  listChanged(list: ListName): void {
    if (this.#changed.has(list) || (this.#listeners.size === 0 && !this.relay)) return;
    this.#changed.add(list);
    Promise.resolve().then(() => {
      this.#changed.delete(list);
      this.announce({ list });
    });
  }

  announce(notice: Notice): void {
    this.deliver(notice);
    this.relay?.(notice);
  }

  /** Tells the listeners of this replica alone. */
  deliver(notice: Notice): void {
    for (const listener of this.#listeners) listener(notice);
  }
}
