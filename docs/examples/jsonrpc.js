import { Endpoint, LineFramer, METHOD_NOT_FOUND, RpcError, replyThrough } from 'plainwire/jsonrpc';

const send = (text) => process.stdout.write(`${text}\n`);
const reply = replyThrough(send);

const endpoint = new Endpoint({
  send,
  request({ method, params }) {
    if (method === 'subtract') return params[0] - params[1];
    throw new RpcError(METHOD_NOT_FOUND, `There is no method ${method}`);
  },
});

const framer = new LineFramer({
  line: (text) => endpoint.receive(text, reply),
  fault: (error) => endpoint.refuse(error, reply),
});
process.stdin.on('data', (chunk) => framer.push(chunk)).on('end', () => framer.end());
