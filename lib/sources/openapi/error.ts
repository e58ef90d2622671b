/** A failure that the caller can act on. It becomes the reply `{ ok: false, error, ...details }`. */
export class GatewayError extends Error {
  readonly details: Record<string, unknown>;

  constructor(message: string, details: Record<string, unknown> = {}) {
    super(message);
    this.details = details;
  }
}

export const invalidInput = (problems: string[], details?: Record<string, unknown>): GatewayError =>
  new GatewayError(`Invalid input: ${problems.slice(0, 20).join('; ')}`, details);
