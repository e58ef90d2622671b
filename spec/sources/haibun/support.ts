import { describeSteps } from '../../../lib/sources/haibun/steps.ts';

/** A stepper of that name. It has only definitions, since running one takes Haibun. */
export const stepper = (name, steps) => Object.assign(new { [name]: class {} }[name](), { steps });

export const stepsOf = (name, steps) => describeSteps([stepper(name, steps)]);

export const never = new AbortController().signal;
