// The Tasks extension (SEP-2663), which only the modern era has.
import type { ErrorObject } from '../jsonrpc/errors.ts';
import type { CallToolResult, InputRequest } from './types.ts';

export const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';

export interface Task {
  taskId: string;
  status: 'working' | 'input_required' | 'completed' | 'cancelled' | 'failed';
  statusMessage?: string;
  createdAt: string;
  lastUpdatedAt: string;
  /** Counted from its creation. */
  ttlMs: number | null;
  pollIntervalMs?: number;
  inputRequests?: Record<string, InputRequest>;
  result?: CallToolResult;
  error?: ErrorObject;
}

export function hasEnded({ status }: Task): boolean {
  return status !== 'working' && status !== 'input_required';
}
