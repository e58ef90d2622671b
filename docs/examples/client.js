import { connect } from 'plainwire/client';

const client = await connect({
  command: 'plainwire',
  args: ['serve', 'notes.js'],
  onElicit: () => ({ action: 'accept', content: { sure: true } }),
});

try {
  console.log((await client.listTools()).map(({ name }) => name));

  await client.callTool('save', { title: 'milk', text: 'Buy two litres' });
  const { contents } = await client.readResource('note://milk');
  console.log(contents[0].text);

  const { content } = await client.callTool('clear'); // asks for confirmation
  console.log(content[0].text);
} finally {
  await client.close();
}
