import { messageOf } from '../../jsonrpc/errors.ts';
import { CommandError } from '../command.ts';
import { defineFeature } from './feature.ts';

export default defineFeature({
  flags: {
    haibun: { value: 'DIR', help: "Serve the steps of the Haibun steppers that DIR's config.json lists" },
  },
  sources: ['haibun'],

  async apply({ haibun: folder = '.' }, server, http) {
    if (http && !http.auth && !http.allowAnyone && !process.env.PLAINWIRE_TOKEN?.trim()) {
      throw new CommandError('Haibun steps are served over HTTP only with a token. Set PLAINWIRE_TOKEN');
    }
    const { serveWorkspace } = await import('../../sources/haibun/workspace.ts');
    return serveWorkspace(server, folder).catch((error) => {
      throw new CommandError(messageOf(error));
    });
  },
});
