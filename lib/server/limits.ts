/** Refuses values such as `'1mb'` or NaN, which compare as false and so would switch a limit off unnoticed. */
export function checkLimits(limits: Record<string, number | undefined>): void {
  for (const [name, limit] of Object.entries(limits)) {
    if (limit !== undefined && !(typeof limit === 'number' && limit > 0)) {
      throw new RangeError(`${name} must be a number above 0, or Infinity for no limit`);
    }
  }
}
