import { serveHttp } from 'plainwire/http';
import { redisStore } from 'plainwire/store';
import { createClient } from 'redis';
import server from './reports.js';

const redis = createClient({ url: process.env.REDIS_URL });
redis.on('error', (error) => console.error(`Redis: ${error.message}`));
await redis.connect();
server.store = redisStore(redis, { secret: process.env.PLAINWIRE_SECRET });

const listener = await serveHttp(server, { port: Number(process.env.PORT) });
console.log(listener.url);
process.once('SIGTERM', async () => {
  await listener.close(60_000);
  redis.destroy();
});
