import { oauth } from 'plainwire/auth';
import { browserLogin, tokenFile } from 'plainwire/auth/node';
import { connect } from 'plainwire/client';

const auth = oauth({ login: browserLogin(), store: tokenFile(), clientName: 'My agent' });
const client = await connect({ url: process.argv[2], auth });
for (const tool of ['whoami', 'clear']) console.log((await client.callTool(tool)).content[0].text);
await client.close();
