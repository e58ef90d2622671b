import { CommandError, defineCommand } from './command.ts';

export default defineCommand({
  usage: '',
  about: '',
  flags: {},
  run: () => Promise.reject(new CommandError('This command is not built yet')),
});
