import type { Rule } from '../rule.ts';
import { AUTH_RULES } from './auth.ts';
import { CHANGE_RULES } from './changes.ts';
import { CLIENT_RULES } from './clients.ts';
import { FEATURE_RULES } from './features.ts';
import { HTTP_RULES, SESSION_END_RULES } from './http.ts';
import { JSONRPC_RULES } from './jsonrpc.ts';
import { LIFECYCLE_RULES, SHUTDOWN_RULES } from './lifecycle.ts';
import { RESULT_RULES } from './results.ts';
import { TOOL_RULES } from './tools.ts';

/** Probes run in this order: lists first, since others read them, and last what may end the session. */
export const RULES: readonly Rule[] = [
  ...FEATURE_RULES,
  ...TOOL_RULES,
  ...RESULT_RULES,
  ...LIFECYCLE_RULES,
  ...HTTP_RULES,
  ...AUTH_RULES,
  ...CLIENT_RULES,
  ...JSONRPC_RULES,
  ...SESSION_END_RULES,
  ...SHUTDOWN_RULES,
  ...CHANGE_RULES,
];
