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

interface CatalogOptions {
  /** What an entry is called in an error. */
  noun: string;
  /** The field of the list result. */
  field: string;
  pageSize: number | undefined;
  changed(): void;
}

/** The tools, the resources, the templates or the prompts of a server, in the order they were added. */
export interface Catalog<E> {
  add(entry: E): Registration;
  get(key: unknown): E | undefined;
  /** The entry that a request names, or the error for one that does not exist. */
  require(key: unknown): E;
  entries(): Iterable<E>;
  /** A list result. It is frozen, and for the first page the same object until something changes. */
  page(cursor: unknown, revision: Revision): JsonObject;
}

export function createCatalog<Listing, E extends Entry<Listing>>(
  shape: (listing: Listing, revision: Revision) => Listing,
  { noun, field, pageSize = Infinity, changed }: CatalogOptions,
): Catalog<E> {
  const byKey = new Map<unknown, E>();
  // An entry's serial is the cursor that points at it, so a change between two pages skips nothing.
  const serials = new Map<E, number>();
  const firstPages = new Map<Revision, JsonObject>();
  let lastSerial = 0;
  let listed: [E, number][] | undefined;

  function pageFrom(serial: number, revision: Revision): JsonObject {
    listed ??= [...serials].filter(([entry]) => entry.listing);
    let start = 0;
    for (let end = listed.length; start < end; ) {
      const middle = (start + end) >> 1;
      if ((listed[middle]?.[1] as number) < serial) start = middle + 1;
      else end = middle;
    }
    const items = listed.slice(start, start + pageSize).map(([entry]) => shape(entry.listing as Listing, revision));
    return Object.freeze({ [field]: Object.freeze(items), nextCursor: listed[start + pageSize]?.[1].toString() });
  }

  function relist(entry: E): void {
    if (!entry.listing) return;
    listed = undefined;
    if (firstPages.size > 0) firstPages.clear();
    changed();
  }

  return {
    add(entry) {
      for (const key of entry.keys) {
        if (typeof key !== 'string' || key === '') throw new TypeError(`A ${noun} needs a name`);
        if (byKey.has(key)) throw new Error(`There is a ${noun} named ${key} already: remove it, or rename one`);
      }
      for (const key of entry.keys) byKey.set(key, entry);
      serials.set(entry, ++lastSerial);
      relist(entry);
      return {
        remove() {
          if (!serials.delete(entry)) return;
          for (const key of entry.keys) byKey.delete(key);
          relist(entry);
        },
      };
    },

    get: (key) => byKey.get(key),

    require(key) {
      const entry = byKey.get(key);
      if (entry) return entry;
      throw invalidParams(
        typeof key === 'string' ? `Unknown ${noun}: ${key.slice(0, 200)}` : `Name the ${noun} to use`,
      );
    },

    entries: () => serials.keys(),

    page(cursor, revision) {
      if (cursor === undefined || cursor === null) {
        const page = firstPages.get(revision) ?? pageFrom(0, revision);
        firstPages.set(revision, page);
        return page;
      }
      if (typeof cursor !== 'string' || !/^\d+$/.test(cursor) || Number(cursor) > lastSerial) {
        throw invalidParams('Unknown cursor: list again from the start');
      }
      return pageFrom(Number(cursor), revision);
    },
  };
}
