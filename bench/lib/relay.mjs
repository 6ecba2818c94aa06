// The baseline for the daemon: parses each event and posts it on to the URL in its argument. It stores nothing.
import { Agent, createServer, request } from 'node:http';

const options = { method: 'POST', agent: new Agent({ keepAlive: true, maxSockets: 64 }) };

const server = createServer((incoming, response) => {
  const chunks = [];
  incoming.on('data', (chunk) => chunks.push(chunk));
  incoming.on('end', () => {
    const event = { payload: JSON.parse(Buffer.concat(chunks)) };
    response.end('{"ok":true}');
    request(process.argv[2], options, (reply) => reply.resume()).end(JSON.stringify({ event }));
  });
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
