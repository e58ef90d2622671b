import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { Comparison } from '../../lib/transcript/compare.ts';
import { withKnownSecrets } from '../../lib/transcript/credentials.ts';
import { Redactor } from '../../lib/transcript/redact.ts';
import { fuzz, rpc } from './support.ts';

const hidden = (name) => `{{PLAINWIRE_SECRET_${name}}}`;
const callWith = (args) => rpc({ id: 1, method: 'tools/call', params: { name: 'login', arguments: args } });

/** As the writer does it: only what is suspected gets a closer look. */
function redact(args, redactor = new Redactor()) {
  const message = callWith(args);
  return (redactor.suspects(JSON.stringify(message)) ? redactor.message(message) : message).params.arguments;
}

// Put together here, so that no scanner takes this file for a leak.
const GITHUB_TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const JWT = ['eyJhbGciOiJub25lIn0', 'eyJzdWIiOiJhZGEifQ', 'c2ln'].join('.');
const pem = (edge) => `-----${edge} PRIVATE KEY-----`;

for (const [what, given, expected] of [
  ['a named field', { password: 'pw', user: 'ada' }, { password: hidden('PASSWORD'), user: 'ada' }],
  [
    'any spelling of a name',
    { apiKey: 'a', 'X-Shop-Key': 'b', client_secret: 'c' },
    { apiKey: hidden('API_KEY'), 'X-Shop-Key': hidden('X_SHOP_KEY'), client_secret: hidden('CLIENT_SECRET') },
  ],
  ['a number', { passcode: 1, pass: 1234 }, { passcode: hidden('PASSCODE:number'), pass: hidden('PASS:number') }],
  [
    'all within a named object',
    { credentials: { id: 'a', list: ['b'] } },
    { credentials: { id: hidden('CREDENTIALS'), list: [hidden('CREDENTIALS_2')] } },
  ],
  [
    'a name and value pair',
    [{ name: 'Authorization', value: 'Bearer abc' }],
    [{ name: 'Authorization', value: `Bearer ${hidden('AUTHORIZATION')}` }],
  ],
  [
    'a query',
    'https://a.test/?q=1&access_token=abc&key=def',
    `https://a.test/?q=1&access_token=${hidden('ACCESS_TOKEN')}&key=${hidden('KEY')}`,
  ],
  ['a password in a URL', 'postgres://ada:pw@db/x', `postgres://ada:${hidden('PASSWORD')}@db/x`],
  ['JSON in a string', '{"a":{"token":"t\\"1"}}', `{"a":{"token":"${hidden('TOKEN')}"}}`],
  [
    'JSON in a string in a string',
    JSON.stringify({ body: '{"secret":"s"}' }),
    JSON.stringify({ body: `{"secret":"${hidden('SECRET')}"}` }),
  ],
  [
    'JSON within prose',
    'It said {"password": "two words"} twice',
    `It said {"password": "${hidden('PASSWORD')}"} twice`,
  ],
  ['a line of an env file', 'HOST=db\nDB_PASSWORD=pw1\n', `HOST=db\nDB_PASSWORD=${hidden('DB_PASSWORD')}\n`],
  [
    'a setting with spaces',
    'password = pw\napi_key = "k"',
    `password = ${hidden('PASSWORD')}\napi_key = "${hidden('API_KEY')}"`,
  ],
  ['a header in a log', 'Authorization: Basic YTpi', `Authorization: Basic ${hidden('TOKEN')}`],
  ['a value with a # in it', 'DB_PASSWORD=pw#1', `DB_PASSWORD=${hidden('DB_PASSWORD')}`],
  ['a token by its shape', `use ${GITHUB_TOKEN} or ${JWT}`, `use ${hidden('TOKEN_2')} or ${hidden('TOKEN')}`],
  ['a token that is a key', { [GITHUB_TOKEN]: 1 }, { [hidden('TOKEN')]: 1 }],
  ['a private key', `${pem('BEGIN')}\nabc\n${pem('END')}\n`, `${hidden('PRIVATE_KEY')}\n`],
  [
    'a secret that comes before its name',
    { note: 'it is hunter22', password: 'hunter22' },
    { note: `it is ${hidden('PASSWORD')}`, password: hidden('PASSWORD') },
  ],
]) {
  test(`hides ${what}`, () => assert.deepEqual(redact({ given }).given, expected));
}

test('hides a secret however people name and write it', () => {
  const names = 'pwd password2 password_confirmation SecretString SECRET_KEY_BASE STRIPE_KEY masterKey'.split(' ');
  for (const given of [
    ...names.flatMap((name) => [{ [name]: 'zq9zq9' }, `${name}=zq9zq9`]),
    ['--user', 'ada', '--password', 'zq9zq9'],
    [['X-Api-Key', 'zq9zq9']],
    { Name: 'DB_PASSWORD', Value: 'zq9zq9' },
    { properties: { credentials: { login: 'zq9zq9' }, password: { type: 'text', value: 'zq9zq8' } } },
    'mysql --password zq9zq9 shop',
    'curl -s -u ada:zq9zq9 https://example.com',
    'Server=db;Uid=ada;Pwd=zq9zq9;',
    'AccountName=a;AccountKey=zq9zq9==',
    'user:      ada\npassword:  zq9zq9',
    'password\t= zq9zq9',
    'token    = "zq9zq9"',
    `It said { "secret" : "zq9zq9" } and ['password' => 'zq9zq8']`,
    '<password>zq9zq9</password>',
    'Authorization: Token zq9zq9',
    'Cookie: theme=dark; sid=zq9zq9',
    'postgres://ada:p@zq9zq9@db/x',
    '-----BEGIN PGP PRIVATE KEY BLOCK-----\nzq9zq9',
  ]) {
    const redacted = redact({ given });
    assert.doesNotMatch(JSON.stringify(redacted), /zq9/);
    assert.deepEqual(new Comparison(redacted, { given }).changes, []);
  }
});

test('finds a name or a shape at any distance into long prose', () => {
  const prose = 'and so on '.repeat(400);
  for (const secret of ['token = zq9zq9', '--password zq9zq9', `ssh://ada:${'zq9'.repeat(80)}@db`]) {
    for (let at = 0; at < prose.length; at += 10) {
      const text = `${prose.slice(0, at)}${secret} ${prose.slice(at)}`;
      assert.doesNotMatch(new Redactor().text(text), /zq9/);
    }
  }
});

test('leaves alone counts, prices, source code and the output of tests', () => {
  for (const given of [
    { pass: 12, fail: 0, costPerToken: 0.002, pwd: '/home/ada', PUBLIC_KEY: 'abc', columns: ['password', 'email'] },
    ['--no-auth', '--verbose'],
    '--- PASS: TestLogin (0.00s)\npass: 12, fail: 0',
    'function login(user: string, password: string) {}',
    'connect(password=password, api_key=self.api_key)\ntoken = os.environ.get("T")',
    'const token = bearerOf(request); use({ secret: client.secret, password: process.env.PW })',
    'Uses Bearer authentication. Give the --token option. See http://localhost:3000?to=ada@a.test',
  ]) {
    assert.deepEqual(redact({ given }), { given });
  }
});

test('a password that is a common word breaks no list of tools', () => {
  const redactor = new Redactor();
  redactor.learn({ DB_PASSWORD: 'postgres', ADMIN_PASSWORD: 'password', OTHER_PASSWORD: 'string' });
  const inputSchema = { type: 'object', properties: { password: { type: 'string' } }, required: ['password'] };
  const list = rpc({ id: 1, result: { tools: [{ name: 'postgres_query', inputSchema }] } });
  assert.deepEqual(redactor.message(list), list);
});

test('leaves alone what only looks like a secret, and what the protocol needs', () => {
  const harmless = {
    _meta: { progressToken: 'abc' },
    cursor: JWT,
    requestState: JWT,
    nextPageToken: 'p2',
    maxTokens: 100,
    key: 'colour',
    author: 'Ada',
    password: '',
    text: 'Invalid token: expired. A bearer of bad news may pass. const token = await get()',
    inputSchema: { properties: { password: { type: 'string', description: 'Yours' } }, required: ['password'] },
  };
  assert.deepEqual(redact(harmless), harmless);
});

test('a secret keeps its placeholder wherever it comes again, and another gets another', () => {
  const redactor = new Redactor();
  assert.deepEqual(redact({ token: 'first-one' }, redactor), { token: hidden('TOKEN') });
  assert.deepEqual(redact({ token: 'second-one' }, redactor), { token: hidden('TOKEN_2') });
  assert.deepEqual(redact({ text: 'Got first-one.' }, redactor), { text: `Got ${hidden('TOKEN')}.` });
});

test('what was called shows, even where its name has been sent as a password', () => {
  const message = new Redactor().message(callWith({ password: 'tools/call', secret: 'login', token: 'params' }));
  assert.deepEqual([message.method, message.params.name], ['tools/call', 'login']);
});

test("the user's own secrets are known however many others pass, and keep their placeholders to themselves", () => {
  const redactor = new Redactor();
  redactor.learn({ SHOP_API_KEY: 'from-the-env', PLAINWIRE_SECRET_TOKEN: 'by-variable', HOME: '/home/ada' });
  for (let index = 0; index < 1000; index++) redact({ token: `another-${index}` }, redactor);
  assert.equal(
    redactor.text('from-the-env by-variable /home/ada'),
    `${hidden('SHOP_API_KEY')} ${hidden('TOKEN')} /home/ada`,
  );
  assert.deepEqual(redact({ token: 'another-1000' }, redactor), { token: hidden('TOKEN_1002') });
});

test("learns the secrets in a target's arguments, environment, URL and headers, and each token as it is fetched", async () => {
  const redactor = new Redactor();
  const args = ['--api-key', 'in-argument', '--token=in-option', '--name', 'harmless'];
  withKnownSecrets({ command: 'node', args, env: new Map([['DB_PASSWORD', 'in-variable']]) }, redactor);
  const auth = { header: () => 'Bearer in-store', recover() {} };
  const target = withKnownSecrets(
    {
      url: 'http://a.test/in-path-0123456789abcdef/mcp?key=in-query',
      headers: new Headers({ 'x-api-key': 'in-header' }),
      auth,
    },
    redactor,
  );
  assert.equal(await target.auth.header(), 'Bearer in-store');
  const told = redactor.text(
    'in-argument in-option in-variable in-path-0123456789abcdef in-query in-header in-store harmless',
  );
  assert.match(told, /^(\{\{PLAINWIRE_SECRET_\w+\}\} ){7}harmless$/);
});

test('a header that mirrors a hidden argument is hidden too', () => {
  const headers = {
    'mcp-name': 'login',
    'mcp-param-a': 'pw',
    'mcp-param-b': `=?base64?${btoa('pw')}?=`,
    cookie: 'a=b',
  };
  const redactor = new Redactor();
  const body = JSON.stringify(redactor.message(callWith({ password: 'pw' })));
  const mirrored = hidden('MIRRORED');
  assert.deepEqual(Object.values(redactor.http({ headers }, body).headers), [
    'login',
    mirrored,
    mirrored,
    hidden('COOKIE'),
  ]);
});

test('a secret is gone from any place in any JSON, and what is left still matches the original', () => {
  const secret = fc.string({ unit: 'grapheme', maxLength: 8 }).map((tail) => `zq9zq9${tail}`);
  const wrappers = [
    (value) => [1, value],
    (value) => ({ inner: value }),
    (value) => JSON.stringify(value),
    (value) => JSON.stringify(value, null, 2),
  ];
  const name = fc.constantFrom('password', 'accessToken', 'API_KEY', 'Authorization');
  const property = fc.property(
    secret,
    name,
    fc.array(fc.constantFrom(...wrappers), { maxLength: 4 }),
    fc.jsonValue({ maxDepth: 2 }),
    (secret, name, layers, noise) => {
      const holder = layers.reduce(
        (value, wrap, index) => (index > 0 && typeof value === 'string' ? { text: value } : wrap(value)),
        { [name]: secret },
      );
      const args = { noise, repeated: `Again ${secret}`, holder };
      const redacted = redact(args);
      assert.doesNotMatch(JSON.stringify(redacted), /zq9/);
      assert.deepEqual(new Comparison(redacted, args).changes, []);
      assert.deepEqual(redact(redacted), redacted);
    },
  );
  fc.assert(property, fuzz);
});

const base64 = (text, alphabet = 'base64') => Buffer.from(text).toString(alphabet);
const inJson = (text) => JSON.stringify(text).slice(1, -1);
const asUnicode = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
const ESCAPINGS = {
  JSON: inJson,
  'JSON in ASCII, as Python and PHP write it': (text) =>
    inJson(text)
      .replace(/[^ -~]/g, asUnicode)
      .replaceAll('/', '\\/'),
  'JSON as .NET writes it': (text) =>
    text.replace(/[^\w \\]|\\/g, (char) => (char === '\\' ? '\\\\' : asUnicode(char))),
  'a URL': encodeURIComponent,
  'a path, in lower case': (text) => encodeURI(text).replace(/%../g, (code) => code.toLowerCase()),
  'a URL, every byte': (text) => Buffer.from(text).toString('hex').replace(/../g, '%$&'),
  HTML: (text) =>
    text.replaceAll('&', '&amp;').replaceAll('"', '&quot;').replaceAll("'", '&#x27;').replaceAll('>', '&#62;'),
};
const inForm = (text) => `${new URLSearchParams({ a: text })}`.slice(2);
const AWKWARD = 'zq9 "p/ä\\s&s+?>>>~😀%41';

function knowing(secret) {
  const redactor = new Redactor();
  redactor.learn({ PLAINWIRE_SECRET_DB: secret });
  return redactor;
}

for (const [what, encode] of Object.entries({
  ...ESCAPINGS,
  'a form': inForm,
  hex: (text) => Buffer.from(text).toString('hex'),
  'Basic credentials': (text) => base64(`ada:${text}`),
  "OAuth's Basic credentials": (text) => base64(`client:${inForm(text)}`),
  'Base64 of JSON': (text) => base64(JSON.stringify({ a: text }), 'base64url'),
  "Base64 twice, as in a registry's secret": (text) => base64(JSON.stringify({ a: base64(`ada:${text}`) })),
  'Base64 in lines': (text) => base64(`${'x'.repeat(50)}${text}${'y'.repeat(70)}`).replace(/.{76}/g, '$&\r\n'),
})) {
  test(`hides a known secret in ${what}, under a placeholder of its own`, () => {
    const redactor = knowing(AWKWARD);
    const expected = { given: `Sent (${hidden('DB_ENCODED')}) for ${hidden('DB')}.` };
    const given = `Sent (${encode(AWKWARD)}) for ${AWKWARD}.`;
    assert.deepEqual([redact({ given }, redactor), redact({ given }, redactor)], [expected, expected]);
  });
}

test('hides any known secret under any escapes, and in Base64 at any alignment', () => {
  const property = fc.property(
    fc.string({ unit: fc.constantFrom(...'aZ09 "\'\\/+?>~&=\nä€😀'), minLength: 6, maxLength: 80, size: 'max' }),
    fc.option(fc.tuple(fc.string(), fc.string(), fc.constantFrom('base64', 'base64url'))),
    fc.array(fc.constantFrom(...Object.values(ESCAPINGS)), { maxLength: 3 }),
    (secret, packing, escapings) => {
      const packed = packing ? base64(packing[0] + secret + packing[1], packing[2]) : secret;
      const copy = escapings.reduce((text, encode) => encode(text), packed);
      const { given } = redact({ given: `(${copy})` }, knowing(secret));
      assert.equal(given, `(${hidden(copy === secret ? 'DB' : 'DB_ENCODED')})`);
    },
  );
  fc.assert(property, fuzz);
});

test('hides what a secret that was given encoded stands for', () => {
  const redactor = new Redactor();
  const key = 'key-0123456789abcdefghij';
  redactor.learn({ DATABASE: 'postgres://ada:zq9%40zq9@db', authorization: `Basic ${base64('administrator:zq9zä8')}` });
  redactor.learn({ authorization: `Basic ${base64(`${key}:`)}` });
  assert.match(redactor.text(`administrator zq9@zq9 zq9zä8 ${key}`), /^administrator( \{\{\w+\}\}){3}$/);
});

test('hides all of a known secret that a label gives away in part, and one that is packed into a cursor', () => {
  const secret = 'correct horse&battery';
  assert.deepEqual(redact({ text: `password=${secret}`, cursor: base64(`2 ${secret}`) }, knowing(secret)), {
    text: `password=${hidden('DB')}`,
    cursor: hidden('DB_ENCODED'),
  });
});

test('hides a known secret as a key, as a number, and in a field that the protocol has too', () => {
  const [secret, number] = [hidden('DB'), hidden('DB:number')];
  const given = { 48291736: 1, pin: 48291736, type: '48291736', role: base64('48291736'), count: 48291737 };
  const expected = { [secret]: 1, pin: number, type: secret, role: hidden('DB_ENCODED'), count: 48291737 };
  assert.deepEqual(redact(given, knowing('48291736')), expected);
});

test('leaves alone what is encoded and holds no secret', () => {
  const given = {
    blob: base64('hunter2 '.repeat(99)),
    url: 'a%20b%ff%c3',
    html: '&lt;&#99999;&AMP;',
    path: 'C:\\new\\U',
  };
  assert.deepEqual(redact(given, knowing('hunter22')), given);
});

test('text that was made to be slow to search is hidden from there on', () => {
  const redactor = knowing(`${'a'.repeat(4000)}b${'a'.repeat(4000)}`);
  assert.match(redactor.text(`Start ${'a'.repeat(100_000)} end`), /^Start a{0,5000}\{\{\w+\}\}$/);
});

test('copies that overlap are hidden as one', () => {
  assert.equal(knowing('abcabc').text(`(${'abc'.repeat(100)})`), `(${hidden('DB_ENCODED')})`);
});

test('many tokens that start alike are each found', () => {
  const redactor = new Redactor();
  const tokens = Array.from({ length: 200 }, (_, index) => `session-${1000 + index}`);
  const placeholders = tokens.map((token) => redact({ token }, redactor).token);
  assert.equal(redactor.text(`${tokens} `.repeat(20)), `${placeholders} `.repeat(20));
});

test('escapes are undone six deep', () => {
  for (const encode of [inJson, encodeURIComponent]) {
    const given = Array.from({ length: 6 }).reduce(encode, 'zq9"zq9');
    assert.deepEqual(redact({ given }, knowing('zq9"zq9')), { given: hidden('DB_ENCODED') });
  }
});

test('does not take JSON in Base64 for Basic credentials', () => {
  const args = { token: btoa('{"typ":"at+jwt"}'), note: 'Its head ends in "at+jwt"}' };
  assert.deepEqual(redact(args), { ...args, token: hidden('TOKEN') });
});
