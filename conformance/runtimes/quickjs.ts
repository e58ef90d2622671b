import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const PAGES = 256;
const require = createRequire(import.meta.url);
let wasmModule: WebAssembly.Module;

/**
 * A QuickJS that can allocate `heapBytes` and no more. Its own `memoryLimitBytes` would not do, since this build holds
 * only single allocations to it. So its memory cannot grow, and all but that much is taken beforehand.
 */
export async function smallQuickJs(heapBytes) {
  const { newQuickJSWASMModule, newVariant, RELEASE_SYNC } = require('quickjs-emscripten');
  wasmModule ??= new WebAssembly.Module(readFileSync(require.resolve('@jitl/quickjs-wasmfile-release-sync/wasm')));
  const wasmMemory = new WebAssembly.Memory({ initial: PAGES, maximum: PAGES });
  const quickjs = await newQuickJSWASMModule(newVariant(RELEASE_SYNC, { wasmModule, wasmMemory }));
  const { _malloc: allocate, _free: free } = quickjs.module;
  const heap = allocate(heapBytes);
  for (let size = heapBytes; size > 0; ) if (!allocate(size)) size >>= 1;
  free(heap);
  return quickjs;
}
