import { type CommandTarget, ServerProcess } from '../../transport/client/server-process.ts';
import type { DialNow } from './wire.ts';

/** Starts a process for each conversation. */
export function dialCommand(target: CommandTarget): DialNow {
  return (listener) => {
    const server = new ServerProcess(target);
    const { stdin } = server.child;
    server.ended.then((reason) => listener.closed(reason));
    server.readLines({ line: (text) => listener.message(text), fault() {} });
    return {
      send: (text) =>
        stdin.writableNeedDrain ? new Promise<void>((sent) => server.writeLine(text, sent)) : server.writeLine(text),
      close: () => server.close(),
    };
  };
}
