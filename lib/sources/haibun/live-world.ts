// Runs steps in the world of a feature that is under way, through Haibun's own executor and so through its hooks.
import { messageOf } from '../../jsonrpc/errors.ts';
import type { JsonObject } from '../../jsonrpc/json.ts';
import { closestSteps } from './closest.ts';
import { StepError } from './errors.ts';
import { findRunningHaibun, type Installation } from './installation.ts';
import { StepQueue } from './queue.ts';
import { report, secretsAmong, valuesNamedBy } from './report.ts';
import { bind, describeSteps, type Step } from './steps.ts';
import type { Action, FeatureStep, Stepper, StepResult, World } from './types.ts';
import { featureStep, stepperOptions } from './versions.ts';

/** What can run a step on values: a world in this process, or a remote executor. */
export interface StepRunner {
  call(step: Step, args: JsonObject, signal: AbortSignal): Promise<StepResult>;
}

export interface StatementRunner extends StepRunner {
  steps: Step[];
  execute(statement: string, source: string, signal: AbortSignal): Promise<StepResult>;
}

interface Shared {
  haibun: Installation;
  queue: StepQueue;
  stepsRun: number;
}

/** A registered symbol, since the steppers and the command may come from two copies of this package. */
const SHARED = Symbol.for('plainwire.haibun');
const MAX_OUTPUT_LINES = 200;

/** What all our steppers in one world have in common. */
export function sharedBy({ runtime }: World, haibun?: Installation): Shared {
  runtime[SHARED] ??= { haibun: haibun ?? findRunningHaibun(), queue: new StepQueue(), stepsRun: 0 };
  return runtime[SHARED] as Shared;
}

/** The steps that it runs are numbered below `parent`, the step that opened the world to callers. */
export async function liveWorld(
  world: World,
  steppers: Stepper[],
  parent: FeatureStep,
  timeoutMs: number,
): Promise<StatementRunner> {
  const shared = sharedBy(world);
  const { dialect, load } = shared.haibun;
  const [{ FeatureExecutor }, { Resolver }] = await Promise.all([
    load('phases/Executor.js'),
    load('phases/Resolver.js'),
  ]);
  const resolver = dialect.resolver(Resolver, steppers, world);
  const steps = describeSteps(steppers);
  const optionSecrets = secretsAmong(stepperOptions(world));
  // Steps such as `show var` and `compose` would print the environment a name at a time, at once or through a copy.
  const askedFor = new Set<string>();
  const reported = (outcome: unknown) => report(outcome, [...optionSecrets, ...askedFor, ...dialect.secrets(world)]);

  async function perform(sentence: string, action: Action, path: string): Promise<StepResult> {
    const step = featureStep(sentence, action, path, parent, ++shared.stepsRun);
    const output: unknown[] = [];
    const undo = dialect.attend(world, step, (message) => {
      if (output.length < MAX_OUTPUT_LINES) output.push(message);
      else output[MAX_OUTPUT_LINES] = '[more in the log]';
    });
    try {
      const result = await FeatureExecutor.doFeatureStep(steppers, step, world);
      return reported({ ...result, path, output: output.length > 0 ? output : undefined }) as StepResult;
    } catch (error) {
      throw new StepError(500, reported(messageOf(error)) as string);
    } finally {
      undo();
    }
  }

  function resolve(statement: string): Action {
    const found: Action[] = resolver.findActionableSteps(statement);
    if (found.length === 0) throw unresolved('No step matches the statement', closestSteps(statement, steps));
    let chosen = found.length === 1 ? found[0] : undefined;
    try {
      chosen ??= dialect.choose(resolver, statement);
    } catch {
      // Haibun's own error names no stepper and no pattern.
    }
    if (chosen) return chosen;
    const rivals = steps.filter(({ step }) => found.some((action) => action.step === step));
    throw unresolved('More than one step matches the statement', rivals);
  }

  return {
    steps,
    call(step, args, signal) {
      const { sentence, values } = bind(step, args);
      for (const value of valuesNamedBy(values, world.options[dialect.environment] as object)) askedFor.add(value);
      const action = { stepperName: step.stepperName, actionName: step.actionName, step: step.step };
      const start = () =>
        perform(sentence, { ...action, ...dialect.literals(values, step, world) }, `/mcp/${step.name}`);
      return shared.queue.run({ label: step.name, timeoutMs, signal, start });
    },
    execute(statement, source, signal) {
      const action = resolve(statement);
      const label = `${action.stepperName}-${action.actionName}`;
      return shared.queue.run({ label, timeoutMs, signal, start: () => perform(statement, action, source) });
    },
  };
}

function unresolved(problem: string, steps: Step[]): StepError {
  const candidates = steps.map(({ name, title }) => ({ step: name, pattern: title }));
  const advice =
    steps.length > 0 ? `. Closest: ${steps.map(({ name, title }) => `${title} (${name})`).join('; ')}` : '';
  return new StepError(422, problem + advice, { candidates });
}
