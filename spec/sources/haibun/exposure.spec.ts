import assert from 'node:assert/strict';
import { test } from 'node:test';
import { selectSteps } from '../../../lib/sources/haibun/exposure.ts';
import { stepsOf } from './support.ts';

const STEPS = [
  ...stepsOf('Vars', { set: { gwta: 'set {a} to {b}' }, envelope: { exact: 'show envelope' } }),
  ...stepsOf('Web', {
    open: { gwta: 'open {url}' },
    marked: { exact: 'be discreet', expose: false },
    env: { gwta: 'show the environment' },
    dump: { match: /^dump env$/ },
    files: { gwta: 'serve files from {folder}' },
    twice: { gwta: 'twice {what: string | statement}' },
  }),
  ...stepsOf('Haibun', { until: { gwta: 'until {a} is {b}' } }),
];

const selected = (selection, warn = assert.fail) => selectSteps(STEPS, { ...selection }, warn).map(({ name }) => name);

test('steps that are marked, leak, nest or block are hidden', () => {
  assert.deepEqual(selected({}), ['Vars-set', 'Vars-envelope', 'Web-open']);
});

test('a whole name reveals a hidden step, and a wildcard does not', () => {
  assert.deepEqual(selected({ include: [] }), []);
  assert.deepEqual(selected({ include: ['Web-*', '*until'] }), ['Web-open']);
  assert.deepEqual(selected({ include: ['Web-*', 'Web-env'] }), ['Web-open', 'Web-env']);
});

test('exclusion wins, and takes the name that a step has in other versions', () => {
  const selection = { include: ['*', 'Web-env'], exclude: ['VariablesStepper-*', 'Web-env'] };
  assert.deepEqual(selected(selection), ['Web-open']);
});

test('a pattern that matches nothing is reported, and only its stars are special', () => {
  const warnings = [];
  assert.deepEqual(
    selected({ include: ['Web.open'], exclude: ['('] }, (text) => warnings.push(text)),
    [],
  );
  assert.match(warnings.join(), /No step matches Web\.open\..*No step matches \(\./);
});
