/** Why a step has no result. `status` is the executor's HTTP status for it, and `details` joins its reply. */
export class StepError extends Error {
  readonly status: number;
  readonly details: object | undefined;

  constructor(status: number, message: string, details?: object) {
    super(message);
    this.status = status;
    this.details = details;
  }
}
