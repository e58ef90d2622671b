export type { Call } from './call.ts';
export { Endpoint, type Role } from './endpoint.ts';
export {
  type ErrorObject,
  INTERNAL_ERROR,
  INVALID_PARAMS,
  INVALID_REQUEST,
  METHOD_NOT_FOUND,
  PARSE_ERROR,
  RemoteError,
  RpcError,
} from './errors.ts';
export { parseExact, stringifyExact } from './json.ts';
export { LineFramer, type LineListener } from './lines.ts';
export { type RequestId, Serialised } from './messages.ts';
export type { Dialect, EndpointLimits } from './responder.ts';
export { encodeEvent, type ServerSentEvent, SseFramer } from './sse.ts';
export { type Reply, replyThrough } from './transport.ts';
