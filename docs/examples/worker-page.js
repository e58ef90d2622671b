import { connect } from 'plainwire/client';

const client = await connect({ port: new Worker('worker.js', { type: 'module' }) });
const { structuredContent } = await client.callTool('search', { query: 'memory' });
document.body.textContent = `Found: ${structuredContent.titles}`;
