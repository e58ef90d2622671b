// A client of both eras falls back to a legacy recording by itself. A legacy client needs a modern one retold.
import { isObject, type JsonObject } from '../../jsonrpc/json.ts';
import { META_SERVER_INFO } from '../../protocol/meta.ts';
import { REVISIONS } from '../../protocol/revisions.ts';
import { declaredVersion, paramsOf } from '../format.ts';
import { without } from '../values.ts';
import { isListening, type Scene } from './scenes.ts';

const MODERN_FIELDS = /^(resultType|ttlMs|cacheScope)$/;

/** The modern scenes as a legacy client would have had them, less those with subscriptions, questions or tasks. */
export function legacyScenes(scenes: Scene[], ownInfo: object): Scene[] {
  const modern = scenes.filter(({ cue }) => declaredVersion(cue) !== undefined);
  const isLegacy = ({ cue, answer }: Scene) => cue.method === 'initialize' && answer?.result;
  if (modern.length === 0 || scenes.some(isLegacy)) return [];

  const discovery = modern.find(({ cue }) => cue.method === 'server/discover');
  const { capabilities = { tools: {}, resources: {}, prompts: {} }, instructions, _meta } = resultOf(discovery);
  const serverInfo = (_meta as JsonObject | undefined)?.[META_SERVER_INFO] ?? ownInfo;
  const openings = REVISIONS.filter(({ era }) => era === 'legacy').map(({ version: protocolVersion }) => ({
    line: discovery?.line ?? 1,
    cue: { id: 0, method: 'initialize', params: { protocolVersion } },
    answer: { result: { protocolVersion, capabilities, serverInfo, instructions } },
    before: [],
    after: [],
  }));
  const retold = modern.filter(isPlain).map((scene) => ({
    ...scene,
    cue: { ...scene.cue, params: without(/^_meta$/, paramsOf(scene.cue)) },
    answer: scene.answer?.result ? { result: without(MODERN_FIELDS, resultOf(scene)) } : scene.answer,
  }));
  return [...openings, ...retold];
}

function isPlain(scene: Scene): boolean {
  const isComplete = (resultOf(scene).resultType ?? 'complete') === 'complete';
  const isRetry = 'inputResponses' in paramsOf(scene.cue);
  return isComplete && !isRetry && !isListening(scene) && scene.cue.method !== 'server/discover';
}

function resultOf(scene: Scene | undefined): JsonObject {
  return isObject(scene?.answer?.result) ? scene.answer.result : {};
}
