import { stringifyExact } from '../../../jsonrpc/json.ts';
import { fitToBudget } from './budget.ts';
import { select } from './paths.ts';
import type { Reading } from './read.ts';

const MAX_CUTS_SHOWN = 8;
/** The part of the budget that is left for the rest of a reply. */
const ENVELOPE_SHARE = 0.05;

/** The JSON that a reply shows of a response of `bytes` bytes: the chosen fields, cut to the budget. */
export function shape(
  { data, json }: Reading,
  bytes: number,
  fields: string[] | undefined,
  budget: number,
  warnings: string[],
) {
  const room = Math.floor(budget * (1 - ENVELOPE_SHARE));
  if (json && !fields?.length && Buffer.byteLength(json) <= room) return { dataJson: json };
  const { selected, missing } = select(data(), fields ?? []);
  if (missing.length > 0) warnings.push(`fields: the response has nothing at ${missing.join(', ')}.`);
  const whole = bytes <= room && ((selected === data() && json) || stringifyExact(selected));
  if (whole && Buffer.byteLength(whole) <= room) return { dataJson: whole };
  const { value, cuts } = fitToBudget(selected, room);
  const dataJson = stringifyExact(value);
  if (cuts.length === 0) return { dataJson };
  const hint = "To see more, name the fields that you need in fields, or use the API's paging parameters.";
  const moreCuts = cuts.length > MAX_CUTS_SHOWN ? cuts.length - MAX_CUTS_SHOWN : undefined;
  return { dataJson, truncated: { cuts: cuts.slice(0, MAX_CUTS_SHOWN), moreCuts, hint } };
}
