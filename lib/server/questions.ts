// What a handler returns when it needs something from the client. rounds.ts gets the answers.
import type { Awaitable } from '../jsonrpc/awaitable.ts';
import type { JsonObject } from '../jsonrpc/json.ts';
import { invalidParams } from '../protocol/errors.ts';
import type {
  CreateMessageParams,
  CreateMessageResult,
  ElicitResult,
  FormValues,
  InputRequest,
  InputRequiredResult,
  ListRootsResult,
} from '../protocol/types.ts';
import { Asking, type Enter } from './asking.ts';
import type { RequestContext } from './context.ts';
import { askInRounds, handOver } from './rounds.ts';
import { type Infer, PreparedSchema, type Schema } from './schemas.ts';

class Round extends Asking {
  readonly questions: Question<unknown>[];
  readonly state: unknown;

  constructor(questions: readonly Question<unknown>[], state?: unknown) {
    super();
    this.questions = [...questions];
    this.state = state;
  }

  handOver(context: RequestContext): Awaitable<InputRequiredResult> {
    return handOver(this, context);
  }

  askInRounds<Result>(context: RequestContext, enter: Enter<Result>): Promise<Result> {
    return askInRounds(this, context, enter);
  }
}

/** Returned by itself, it is a round of one. */
export class Question<Answer> extends Round {
  /** Names the answer. It is unique among the questions of one handler. */
  readonly key: string;
  readonly request: InputRequest;
  readonly #answerSchema: PreparedSchema;
  readonly #form: PreparedSchema | undefined;

  constructor(key: string, request: InputRequest, answerSchema: JsonObject, form?: PreparedSchema) {
    super([]);
    this.questions.push(this);
    this.key = key;
    this.request = request;
    this.#answerSchema = new PreparedSchema({ type: 'object', ...answerSchema }, 'input');
    this.#form = form;
  }

  /** The client's answer, once it has been held against the question. */
  answerIn(answers: JsonObject = {}): Answer | undefined {
    if (!Object.hasOwn(answers, this.key)) return undefined;
    const answer = answers[this.key];
    const { action, content = {} } = (answer ?? {}) as ElicitResult;
    const form = action === 'accept' ? this.#form : undefined;
    const mismatch = this.#answerSchema.mismatch(answer) ?? form?.mismatch(content);
    if (mismatch) throw invalidParams(`Invalid answer to ${this.key}:\n${mismatch.message}`);
    return (form ? { ...(answer as object), content } : answer) as Answer;
  }
}

export type FormAnswer<Values> = { action: 'accept'; content: Values } | { action: 'decline' | 'cancel' };

const ELICIT_ANSWER = { properties: { action: { enum: ['accept', 'decline', 'cancel'] } }, required: ['action'] };

/** Asks the user to fill in a form. Never ask for a secret this way: use `elicitUrl`. */
export function elicit<const S extends Schema, Values = Infer<S, FormValues>>(
  key: string,
  { message, requestedSchema }: { message: string; requestedSchema: S },
): Question<FormAnswer<NoInfer<Values>>> {
  const form = new PreparedSchema(requestedSchema, 'input');
  const params = { message, requestedSchema: form.json as JsonObject };
  return new Question(key, { method: 'elicitation/create', params }, ELICIT_ANSWER, form);
}

/** Asks the user to open a page, where they can enter what the client must not see. */
export function elicitUrl(key: string, page: { message: string; url: string }): Question<Pick<ElicitResult, 'action'>> {
  return new Question(key, { method: 'elicitation/create', params: { mode: 'url', ...page } }, ELICIT_ANSWER);
}

/** Asks the client's model. */
export function sample(key: string, params: CreateMessageParams): Question<CreateMessageResult> {
  const answer = { properties: { content: { type: ['object', 'array'] } }, required: ['role', 'content'] };
  return new Question(key, { method: 'sampling/createMessage', params }, answer);
}

/** Asks for the folders that the client lets the server work in. */
export function listRoots(key = 'roots'): Question<ListRootsResult> {
  const root = { type: 'object', properties: { uri: { type: 'string' } }, required: ['uri'] };
  const answer = { properties: { roots: { type: 'array', items: root } }, required: ['roots'] };
  return new Question(key, { method: 'roots/list', params: {} }, answer);
}

/** Asks several questions at once. `state` is any JSON, which comes back as `context.state`; clients cannot read it. */
export function ask(questions: readonly Question<unknown>[], state?: unknown): Asking {
  return new Round(questions, state);
}
