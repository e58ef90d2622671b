// All that differs between the versions of Haibun.
import type { JsonObject } from '../../jsonrpc/json.ts';
import { secretsAmong } from './report.ts';
import type { Step } from './steps.ts';
import type { Action, FeatureStep, Stepper, World } from './types.ts';

// biome-ignore lint/suspicious/noExplicitAny: Haibun's modules and the rest of its world, whose types we cannot import
export type Foreign = any;
type AnyWorld = World & Record<string, Foreign>;
type Values = Record<string, string | number>;

/** Imports a file of the workspace's @haibun/core, by its path below build/. */
export type Load = (path: string) => Promise<Foreign>;

export interface FeatureFile {
  base: string;
  path: string;
  content: string;
}

export interface Dialect {
  /** The field of `world.options` that holds the variables of HAIBUN_ENV. */
  environment: string;
  /** The fields of an action that hand these values to its step, with no parsing and no look-up. */
  literals(values: Values, step: Step, world: AnyWorld): JsonObject;
  resolver(Resolver: Foreign, steppers: Stepper[], world: World): Foreign;
  /** The one action that a statement means, where it matches several. May throw. */
  choose(resolver: Foreign, statement: string): Action | undefined;
  getVariable(world: AnyWorld, name: string): unknown;
  setVariable(world: AnyWorld, name: string, value: string, by: FeatureStep): void;
  secrets(world: AnyWorld): string[];
  /** Readies the world for a step that is no part of its feature, and passes on what it logs. Returns the undoing. */
  attend(world: AnyWorld, step: FeatureStep, hear: (message: unknown) => void): () => void;
  /** Runs one feature, as the command line would. */
  runFeature(
    load: Load,
    world: AnyWorld,
    classes: unknown[],
    feature: FeatureFile,
    backgrounds: FeatureFile[],
  ): Promise<Foreign>;
}

const HEARD_LEVELS = ['log', 'info', 'warn'];

const V1_40: Dialect = {
  environment: 'env',
  literals(values, { stepperName, actionName }, world) {
    // This step logs its argument and counts on the parser to have looked it up.
    const displays = stepperName === 'Vars' && actionName === 'display';
    return { named: displays ? { what: world.shared.get(values.what) } : values };
  },
  resolver: (Resolver, steppers, world) => new Resolver(steppers, world),
  choose: () => undefined,
  getVariable: (world, name) => world.shared.get(name),
  setVariable: (world, name, value) => world.shared.set(name, value),
  secrets: (world) => secretsAmong(world.options.env as object),
  attend({ logger }, _step, hear) {
    const subscriber = {
      out(level: string, message: unknown, context?: Foreign) {
        // Lines that carry a feature step are the executor's own.
        if (HEARD_LEVELS.includes(level) && !context?.incidentDetails?.featureStep) hear(message);
      },
    };
    logger.addSubscriber(subscriber);
    return () => {
      logger.subscribers = logger.subscribers.filter((other: unknown) => other !== subscriber);
    };
  },
  async runFeature(load, world, addSteppers, feature) {
    const [{ runWith }, { asFeatures }] = await Promise.all([load('lib/run.js'), load('lib/resolver-features.js')]);
    return runWith({ specl: { steppers: [] }, world, features: asFeatures([feature]), backgrounds: [], addSteppers });
  },
};

const V1_75: Dialect = {
  ...V1_40,
  environment: 'envVariables',
  // Quoted text stays text here, and only the origin of a statement keeps its domain.
  literals: (values, step) => valuesMap(values, step, (domain) => (domain === 'string' ? 'quoted' : 'statement')),
  resolver: (Resolver, steppers) => new Resolver(steppers),
  choose: (resolver, statement) => resolver.findSingleStepAction(statement),
  setVariable(world, term, value, by) {
    world.shared.set({ term, value, domain: 'string', origin: 'var' }, { in: by.in, seq: by.seqPath, when: 'mcp' });
  },
  secrets: (world) => secretsAmong(world.options.envVariables as object),
  attend: (world, step, hear) =>
    inTurn(V1_40.attend(world, step, hear), answerPrompts(world), dropResults(world, step)),
  async runFeature(load, world, classes, feature, backgrounds) {
    return (await load('lib/test/lib.js')).testWithWorld(world, [feature], classes, backgrounds);
  },
};

const V3_10: Dialect = {
  ...V1_75,
  // A quoted value would lose quotes of its own, and "{name}" would be looked up. One with no origin is left alone.
  literals: (values, step) => valuesMap(values, step, () => undefined),
  getVariable: (world, term) =>
    world.shared.resolveVariable({ term, origin: 'var' }, undefined, undefined, { secure: true }).value,
  secrets: (world) => [...V1_75.secrets(world), ...Object.values<string>(world.shared.getSecrets())],
  attend: (world, step, hear) => inTurn(hearEvents(world, hear), answerPrompts(world), dropResults(world, step)),
  runFeature(load, world, ...rest) {
    world.eventLogger.suppressConsole = world.options.LOG_LEVEL === 'none';
    return V1_75.runFeature(load, world, ...rest);
  },
};

/** By major and minor version. These rely on Haibun's insides, so a version that is not tested is refused. */
export const DIALECTS = new Map([
  ['1.40', V1_40],
  ['1.75', V1_75],
  ['2.0', V1_75],
  ['3.10', V3_10],
]);

/**
 * Haibun's own steps that must be hidden, though nothing in their definitions says so: they take a statement
 * as plain text, wait for a change that no call could make while they hold the queue, or prompt on stdin.
 */
export const UNMARKED_STEPS =
  /^(Haibun-(afterEvery(Stepper)?|backgrounds|until)|LogicStepper-(anyOf|some|every)|DebuggerStepper-.*)$/;

/** The names that a tool has in other versions, by which it can be called too. */
export function aliasesOf(name: string): string[] {
  if (name === 'VariablesStepper-showVar') return ['VariablesStepper-display'];
  return name.startsWith('Vars-') ? [name.replace('Vars', 'VariablesStepper')] : [];
}

/** The raw values of the HAIBUN_O_ variables, by their full names. */
export function stepperOptions(world: AnyWorld): Record<string, string | undefined> {
  return world.moduleOptions ?? world.extraOptions;
}

export function worldOptions(options: JsonObject, stepperValues: JsonObject): JsonObject {
  return { options, moduleOptions: stepperValues, extraOptions: stepperValues };
}

/** A step to run below `parent`, in a shape that every version takes. */
export function featureStep(
  sentence: string,
  action: Action,
  path: string,
  parent: FeatureStep,
  seq: number,
): FeatureStep {
  const [source, seqPath] = [{ ...parent.source, path }, [...(parent.seqPath ?? []), seq]];
  return { in: sentence, path, source, seq, seqPath, action, actions: [action] } as FeatureStep;
}

/** A stepper's success, with details in each place where some version's reporters look. */
export function passedWith(details: JsonObject): { ok: true } & JsonObject {
  const topics = Object.fromEntries(
    Object.entries(details).map(([summary, value]) => [summary, { summary, details: value }]),
  );
  return { ok: true, topics, messageContext: { incidentDetails: details } };
}

function valuesMap(
  values: Values,
  { parameters }: Step,
  originFor: (domain: string) => string | undefined,
): JsonObject {
  const entries = Object.entries(values).map(([name, value]) => {
    const isStatement = parameters.some((parameter) => parameter.name === name && parameter.domain === 'statement');
    const domain = isStatement ? 'statement' : typeof value;
    return [name, { term: String(value), domain, origin: originFor(domain) }];
  });
  return { stepValuesMap: Object.fromEntries(entries) };
}

function hearEvents({ eventLogger }: AnyWorld, hear: (message: unknown) => void): () => void {
  const { stepperCallback } = eventLogger;
  eventLogger.setStepperCallback((event: Foreign) => {
    if (event.kind === 'log' && HEARD_LEVELS.includes(event.level)) hear(event.message);
    stepperCallback?.(event);
  });
  return () => eventLogger.setStepperCallback(stepperCallback);
}

/** Haibun's debugger prompts when a step fails, and where it has only a terminal to ask and there is none, it hangs. */
function answerPrompts({ prompter }: AnyWorld): () => void {
  const { subscribers } = prompter;
  if (process.stdin.isTTY || subscribers.some((other: unknown) => other !== prompter.defaultPrompter)) return () => {};
  const standIn = { prompt: async () => 'continue' };
  prompter.subscribers = [standIn];
  return () => {
    prompter.subscribers = [...subscribers, ...prompter.subscribers.filter((other: unknown) => other !== standIn)];
  };
}

/** Haibun would keep each call's result among those of the feature, without bound. */
function dropResults({ runtime }: AnyWorld, { seqPath = [] }: FeatureStep): () => void {
  const results = runtime.stepResults as FeatureStep[];
  const before = results.length;
  const isOther = (result: FeatureStep) => seqPath.some((number, at) => result.seqPath?.[at] !== number);
  return () => results.push(...results.splice(before).filter(isOther));
}

function inTurn(...actions: (() => void)[]): () => void {
  return () => {
    for (const action of actions) action();
  };
}
