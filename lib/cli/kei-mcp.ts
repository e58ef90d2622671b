import { resolve } from 'node:path';
import { createServer } from '../server/server.ts';
import { printable } from '../text/printable.ts';
import { serveStdio } from '../transport/stdio.ts';
import { VERSION } from '../version.ts';
import { CommandError, defineCommand } from './command.ts';
import { addFolders, FOLDER_SETTINGS } from './serve/folders.ts';

export default defineCommand({
  usage: '[OPTIONS]',
  about: `Serves a KeiSeiKit's atoms as tools and its skills as resources, on stdio.

  KEI_MCP_ATOMS_ROOT   Where to find <crate>/atoms/*.md (default _primitives/_rust)
  KEI_MCP_SKILLS_ROOT  Where to find <name>/SKILL.md (default skills)
  KEI_RUNTIME_BIN_DIR  Where to look for each <crate> program before PATH`,
  flags: FOLDER_SETTINGS,

  async run({ flags, operands, rest }) {
    if (operands.length + rest.length > 0) {
      throw new CommandError('It takes no operands. Name folders in KEI_MCP_ATOMS_ROOT and KEI_MCP_SKILLS_ROOT');
    }
    const { KEI_MCP_ATOMS_ROOT: atomsRoot, KEI_MCP_SKILLS_ROOT: skillsRoot } = process.env;
    const roots = { atoms: [resolve(atomsRoot || '_primitives/_rust')], skills: [resolve(skillsRoot || 'skills')] };
    const server = createServer({ name: 'kei-mcp', version: VERSION });
    const { atoms, skills } = await addFolders({ ...flags, ...roots }, server, {
      atoms: { optional: !atomsRoot },
      skills: { optional: !skillsRoot, shortUris: true },
    });
    console.error(
      printable(`kei-mcp: ${atoms?.size} atoms in ${roots.atoms}, ${skills?.size} skills in ${roots.skills}`),
    );
    serveStdio(server);
    return undefined;
  },
});
