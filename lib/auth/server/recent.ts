/**
 * A table that holds at most `capacity` entries and keeps those set most recently. It drops the older half at once,
 * because finding the oldest entry of a `Map` gets slower with each one deleted.
 */
export class Recent<Value> {
  readonly #half: number;
  #young = new Map<string, Value>();
  #old = new Map<string, Value>();

  constructor(capacity: number) {
    this.#half = capacity / 2;
  }

  get(key: string): Value | undefined {
    return this.#young.get(key) ?? this.#old.get(key);
  }

  set(key: string, value: Value): void {
    if (this.#young.set(key, value).size < this.#half) return;
    this.#old = this.#young;
    this.#young = new Map();
  }
}
