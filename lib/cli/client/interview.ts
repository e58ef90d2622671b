// Answers a server's elicitations, from --answer and from the person at the terminal.
import { createInterface } from 'node:readline/promises';
import type { ElicitFormParams, ElicitUrlParams } from '../../client/options.ts';
import { isObject, type JsonObject } from '../../jsonrpc/json.ts';
import type { ElicitResult, FormValues } from '../../protocol/types.ts';
import type { Validator } from '../../schema/index.ts';
import { suggest } from '../../text/suggest.ts';
import { CommandError } from '../command.ts';
import type { Assignments } from './assignments.ts';
import { propertiesOf } from './signatures.ts';
import { asText, oneLine, styled, type Terminal } from './terminal.ts';
import { faultOf, typedValues, validatorFor } from './typing.ts';

type Ask = (prompt: string) => Promise<string>;

const YES_OR_NO = new Map(Object.entries({ y: 'true', yes: 'true', n: 'false', no: 'false' }));

export class Interview {
  /** A question could not be put to anyone. */
  unanswered = false;
  readonly #terminal: Terminal;
  readonly #answers: Assignments;
  /** The fields of every form so far. */
  readonly #asked = new Set<string>();
  #turn: Promise<unknown> = Promise.resolve();

  constructor(terminal: Terminal, answers: Assignments) {
    this.#terminal = terminal;
    this.#answers = answers;
  }

  /** A legacy server may ask several things at once, and there is one terminal. */
  answer(params: ElicitFormParams | ElicitUrlParams, signal: AbortSignal): Promise<ElicitResult> {
    const answer = this.#turn.then(() => {
      this.#terminal.note(`The server asks: ${asText(params.message)}`, 'bold');
      return params.mode === 'url' ? this.#visit(params.url, signal) : this.#fill(params.requestedSchema, signal);
    });
    this.#turn = answer.catch(() => {});
    return answer;
  }

  async #visit(url: string, signal: AbortSignal): Promise<ElicitResult> {
    const parsed = URL.canParse(url) ? new URL(url) : undefined;
    this.#terminal.note(`It wants you to open this page${parsed?.host ? ` on ${parsed.host}` : ''}:`);
    this.#terminal.note(`  ${parsed?.href ?? oneLine(url)}`);
    if (!process.stdin.isTTY) return this.#giveUp('Run the command on a terminal to confirm that');
    return onTerminal(signal, async (ask) => ({
      action: (await agrees(ask, 'Will you open it?')) ? 'accept' : 'decline',
    }));
  }

  async #fill(schema: JsonObject, signal: AbortSignal): Promise<ElicitResult> {
    const fields = propertiesOf(schema);
    const validator = validatorFor(schema);
    const required = Array.isArray(schema.required) ? schema.required : [];
    const given = [...this.#answers].filter(([name]) => Object.hasOwn(fields, name));
    const content: JsonObject = Object.create(null);
    /** Keeps the value of `texts`, or says what is wrong with it. */
    const enter = (name: string, texts: string[]): string | undefined => {
      try {
        content[name] = fieldValue(validator, fields[name] as JsonObject, name, texts);
        return undefined;
      } catch (error) {
        if (error instanceof CommandError) return error.message;
        throw error;
      }
    };
    for (const [name, texts] of given) {
      const fault = enter(name, texts);
      if (fault) return this.#giveUp(`--answer ${fault}`);
    }
    const open = Object.entries(fields).filter(([name]) => !Object.hasOwn(content, name));
    const needed = open.filter(([name, field]) => required.includes(name) && field.default === undefined);
    for (const name in fields) this.#asked.add(name);
    const doubt = this.#misspelling(open.map(([name]) => name));
    if (doubt) this.#terminal.note(doubt, 'yellow');
    else if (given.length > 0 && needed.length === 0) return { action: 'accept', content: content as FormValues };
    if (!process.stdin.isTTY) {
      const flags = (needed.length > 0 ? needed : open).map(([name, field]) => `--answer ${name}=${hint(field)}`);
      return this.#giveUp(
        `Run the command on a terminal${flags.length > 0 ? `, or add ${oneLine(flags.join(' '))}` : ''}`,
      );
    }
    return onTerminal(signal, async (ask) => {
      for (const [name, field] of open) {
        if (field.description) this.#terminal.note(oneLine(field.description), 'dim');
        const optional = !needed.some(([other]) => other === name);
        const fallback =
          field.default === undefined ? (optional ? ', optional' : '') : `, default ${asText(field.default)}`;
        for (let fault: string | undefined = ''; fault !== undefined; ) {
          if (fault) this.#terminal.note(fault, 'yellow');
          const text = await ask(`${oneLine(field.title ?? name)} (${oneLine(hint(field) + fallback)}): `);
          if (text !== '') fault = enter(name, [text]);
          else fault = optional ? undefined : 'This needs an answer. Ctrl-D cancels';
        }
      }
      const send = await agrees(ask, open.length > 0 ? 'Send these answers?' : 'Accept?');
      return send ? { action: 'accept', content: content as FormValues } : { action: 'decline' };
    });
  }

  /** An answer may be for a later form. But if it was meant for an `open` field, that would go with its default. */
  #misspelling(open: string[]): string | undefined {
    for (const typed of this.#answers.keys()) {
      if (this.#asked.has(typed)) continue;
      const meant = suggest(typed, open).find((name) => Math.abs(name.length - typed.length) <= 2);
      if (meant) return `The form has no field ${JSON.stringify(typed)}. Did you mean ${JSON.stringify(meant)}?`;
    }
    return undefined;
  }

  #giveUp(advice: string): ElicitResult {
    this.unanswered = true;
    this.#terminal.note(`The question was cancelled. ${advice}`, 'yellow');
    return { action: 'cancel' };
  }
}

function fieldValue(validator: Validator, field: JsonObject, name: string, texts: string[]): unknown {
  const spelled = texts.flatMap((text) => {
    if (field.type === 'boolean') return YES_OR_NO.get(text.trim().toLowerCase()) ?? text;
    // Commas part the choices, but for a choice that has a comma of its own, and for JSON.
    const isWhole = field.type !== 'array' || text.startsWith('[') || !faultOf(validator, { [name]: [text] }, name);
    return isWhole ? text : text.split(',').map((item) => item.trim());
  });
  const values = typedValues(validator, new Map([[name, spelled]]));
  const fault = faultOf(validator, values, name);
  if (fault) throw new CommandError(`${fault.path}: ${fault.message}`);
  return values[name];
}

function hint(field: JsonObject): string {
  if (field.type === 'boolean') return 'yes|no';
  if (field.type === 'array') return `${hint(isObject(field.items) ? field.items : {})},...`;
  const choices = field.enum ?? field.oneOf ?? field.anyOf;
  if (!Array.isArray(choices)) return asText(field.format ?? (field.type === 'string' ? 'text' : field.type) ?? 'text');
  const label = ({ const: value, title }: JsonObject) => `${asText(value)}${title ? ` "${asText(title)}"` : ''}`;
  return choices.map((choice) => (isObject(choice) ? label(choice) : asText(choice))).join('|');
}

async function agrees(ask: Ask, question: string): Promise<boolean> {
  for (;;) {
    const answer = YES_OR_NO.get((await ask(`${question} (yes|no): `)).trim().toLowerCase());
    if (answer) return answer === 'true';
  }
}

/** The end of input cancels the question, and Ctrl-C the whole command. */
async function onTerminal(signal: AbortSignal, talk: (ask: Ask) => Promise<ElicitResult>): Promise<ElicitResult> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, signal });
  terminal.on('SIGINT', () => process.emit('SIGINT', 'SIGINT'));
  // Unlike `question`, the iterator keeps lines that are pasted or typed ahead.
  const lines = terminal[Symbol.asyncIterator]();
  const ended = new Error('The end of input');
  try {
    return await talk(async (prompt) => {
      if (signal.aborted) throw ended;
      terminal.setPrompt(styled(prompt));
      terminal.prompt();
      const { done, value } = await lines.next();
      if (done) throw ended;
      return value;
    });
  } catch (error) {
    if (error !== ended) throw error;
    process.stderr.write('\n');
    return { action: 'cancel' };
  } finally {
    terminal.close();
  }
}
