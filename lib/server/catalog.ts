import type { JsonObject } from '../jsonrpc/json.ts';
import { invalidParams } from '../protocol/errors.ts';
import type { Revision } from '../protocol/revisions.ts';

export interface Registration {
  /** Takes the tool, resource or prompt away again. Calls to it that are running go on. */
  remove(): void;
}

export interface Entry<Listing> {
  /** The name or URI, then any others that it answers to. */
  keys: string[];
  /** Absent where it can be used but is not listed. */
  listing: Listing | undefined;
}

interface CatalogOptions<Listing> {
  /** What an entry is called in an error. */
  noun: string;
  /** The field of the list result. */
  field: string;
  shape(listing: Listing, revision: Revision): Listing;
  pageSize: number | undefined;
  changed(): void;
}

/** The tools, the resources, the templates or the prompts of a server, in the order they were added. */
export class Catalog<Listing, E extends Entry<Listing>> {
  readonly #options: CatalogOptions<Listing>;
  readonly #byKey = new Map<string, E>();
  /** An entry's serial is the cursor that points at it, so a change between two pages skips nothing. */
  readonly #serials = new Map<E, number>();
  #lastSerial = 0;
  #listed: [E, number][] | undefined;
  readonly #firstPages = new Map<Revision, JsonObject>();

  constructor(options: CatalogOptions<Listing>) {
    this.#options = options;
  }

  add(entry: E): Registration {
    const { noun } = this.#options;
    for (const key of entry.keys) {
      if (typeof key !== 'string' || key === '') throw new TypeError(`A ${noun} needs a name`);
      if (this.#byKey.has(key)) throw new Error(`There is a ${noun} named ${key} already: remove it, or rename one`);
    }
    for (const key of entry.keys) this.#byKey.set(key, entry);
    this.#serials.set(entry, ++this.#lastSerial);
    this.#changed(entry);
    return {
      remove: () => {
        if (!this.#serials.delete(entry)) return;
        for (const key of entry.keys) this.#byKey.delete(key);
        this.#changed(entry);
      },
    };
  }

  get(key: unknown): E | undefined {
    return this.#byKey.get(key as string);
  }

  /** The entry that a request names, or the error for one that does not exist. */
  require(key: unknown): E {
    const entry = this.get(key);
    if (entry) return entry;
    const { noun } = this.#options;
    throw invalidParams(typeof key === 'string' ? `Unknown ${noun}: ${key.slice(0, 200)}` : `Name the ${noun} to use`);
  }

  entries(): Iterable<E> {
    return this.#serials.keys();
  }

  /** A list result. It is frozen, and for the first page the same object until something changes. */
  page(cursor: unknown, revision: Revision): JsonObject {
    if (cursor === undefined || cursor === null) {
      const page = this.#firstPages.get(revision) ?? this.#pageFrom(0, revision);
      this.#firstPages.set(revision, page);
      return page;
    }
    if (typeof cursor !== 'string' || !/^\d+$/.test(cursor) || Number(cursor) > this.#lastSerial) {
      throw invalidParams('Unknown cursor: list again from the start');
    }
    return this.#pageFrom(Number(cursor), revision);
  }

  #pageFrom(serial: number, revision: Revision): JsonObject {
    const { field, shape, pageSize = Infinity } = this.#options;
    this.#listed ??= [...this.#serials].filter(([entry]) => entry.listing);
    const listed = this.#listed;
    let start = 0;
    for (let end = listed.length; start < end; ) {
      const middle = (start + end) >> 1;
      if ((listed[middle]?.[1] as number) < serial) start = middle + 1;
      else end = middle;
    }
    const items = listed.slice(start, start + pageSize).map(([entry]) => shape(entry.listing as Listing, revision));
    return Object.freeze({ [field]: Object.freeze(items), nextCursor: listed[start + pageSize]?.[1].toString() });
  }

  #changed(entry: E): void {
    if (!entry.listing) return;
    this.#listed = undefined;
    if (this.#firstPages.size > 0) this.#firstPages.clear();
    this.#options.changed();
  }
}
