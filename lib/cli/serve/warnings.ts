import { defineFeature } from './feature.ts';

export default defineFeature({
  flags: {
    warnings: { help: 'At the start, say on stderr which clients the tools will break, as plainwire check does' },
  },

  async apply(_, server) {
    const { clientWarnings } = await import('../../check/warnings.ts');
    console.error(await clientWarnings(server));
  },
});
