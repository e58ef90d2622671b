import { logOut } from '../auth/client/oauth.ts';
import { canonical } from '../auth/metadata.ts';
import { tokenFile } from '../auth/node/token-file.ts';
import { defineCommand, EXIT_OK } from './command.ts';
import { serverUrl } from './stored-auth.ts';

export default defineCommand({
  usage: '--url URL',
  about: `Forgets the tokens for a server, and asks their issuer to revoke them.

  plainwire logout --url https://mcp.example.com/mcp`,
  flags: { url: { value: 'URL', help: "The server's MCP endpoint" } },
  async run({ flags, operands }) {
    const url = serverUrl(flags.url, operands);
    const server = canonical(url);
    const outcomes = {
      revoked: `Logged out of ${server}.`,
      forgotten: `Forgot the tokens for ${server}. Their issuer did not revoke them, so they last until they expire.`,
      absent: `Not logged in to ${server}.`,
    };
    console.log(outcomes[await logOut(url, { store: tokenFile() })]);
    return EXIT_OK;
  },
});
