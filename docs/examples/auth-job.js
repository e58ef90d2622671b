import { oauth } from 'plainwire/auth';
import { connect } from 'plainwire/client';

const { ISSUER, CLIENT_ID, CLIENT_SECRET } = process.env;
const auth = oauth({ issuer: ISSUER, client: { id: CLIENT_ID, secret: CLIENT_SECRET } });
const client = await connect({ url: process.argv[2], auth });
console.log((await client.callTool('whoami')).content[0].text);
await client.close();
