// What every fault run shares: a project with each wake mode, senders, an unreliable actor, and a stream of applies.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as pause } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { systemClock } from '../../src/base/clock';
import { builtIns } from '../../src/generated/plugins';
import { Catalog } from '../../src/sdk/catalog';
import { applyCompiled } from '../../src/services/apply/apply';
import { compileHere } from '../../src/services/project/compile';
import { ROOT } from '../support/project';
import { range } from '../support/wiring';

export const IS_LONG = process.env.FAULTS === 'long';
const SEED = Number(process.env.FAULTS_SEED ?? 7);
const SENDERS = 6;
/** How far a sender gets ahead of the actor, so that a slow machine gets less traffic rather than an endless backlog. */
const MOST_AHEAD = 25;
/** Moves a sender on from a node that is frozen. A request that is given up on is simply sent again. */
const SENDER_TIMEOUT_MS = 3000;

/** `random(n)` is a whole number below `n`. */
export function seeded(stream: number) {
  let state = SEED * 1000 + stream;
  return (below: number) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

/** Each edition changes the prompt, and replaces one route, whose queue then becomes dead letters. */
export function projectFiles(sinkUrl, edition = 0) {
  const delivery = { retry: { initial_delay: '20ms', max_delay: '200ms' } };
  const route = (name, actor, more = {}, filter = undefined) => ({
    name,
    when: { source: 'in', ...(filter && { filter }) },
    then: { actor, delivery },
    with: { prompt_file: 'prompt.md' },
    ...more,
  });
  const key = '{{payload.sender}}';
  const rare = { 'payload.rare': true };
  const routes = [
    route('each', 'plain'),
    route('keyed', 'ordered', { wake: { key } }),
    route('batch', 'ordered', { wake: { mode: 'batch', key, cooldown: '200ms', max_events: 20 } }),
    route('digest', 'summary', { wake: { mode: 'digest', schedule: '* * * * * *' } }),
    route('budget', 'summary', { wake: { budget: '20/1s' } }, rare),
    route('scripted', 'plain', { transforms: [{ ref: 'echo' }] }, rare),
    route(
      'inbox',
      'summary',
      { then: { actor: 'summary', delivery, config: { inbox: true, session_key: key } } },
      rare,
    ),
    route('deduped', 'plain', { transforms: [{ ref: 'once' }] }),
    route(`edition-${edition}`, 'passing'),
    route('ticks', 'summary', { when: { source: 'clock' } }),
  ];
  return {
    'prompt.md': `edition ${edition}`,
    'echo.sh': '#!/bin/sh\nexec cat\n',
    'orgloop.yaml': {
      sources: [
        { id: 'in', connector: 'webhook' },
        { id: 'clock', connector: 'cron', config: { schedules: [{ name: 'tick', cron: 'every 1s' }] } },
      ],
      actors: ['plain', 'ordered', 'summary', 'passing'].map((id) => ({
        id,
        connector: 'webhook',
        config: { url: `${sinkUrl}/${id}` },
      })),
      transforms: [
        { name: 'echo', type: 'script', script: 'echo.sh' },
        { name: 'once', package: 'dedup', config: { key: ['payload.group'], window: '1d' } },
      ],
      routes: JSON.parse(JSON.stringify(routes)),
    },
  };
}

/** An actor that now and then fails or drops the connection. `requests` are in the order of their arrival. */
export async function startSink() {
  const random = seeded(1);
  const requests = [];
  /** By sender, how far the keyed route has got. */
  const reached = new Map();
  const server = createServer(async (request, response) => {
    const text = await request.toArray().then(
      (chunks) => Buffer.concat(chunks).toString(),
      () => undefined,
    );
    if (text === undefined) return;
    const luck = random(100);
    requests.push({ key: request.headers['idempotency-key'], text, accepted: luck >= 5 });
    const { event, events } = JSON.parse(text);
    if (request.url === '/ordered' && !events) reached.set(event.payload.sender, event.payload.n);
    if (luck < 2) request.socket.resetAndDestroy();
    else response.writeHead(luck < 5 ? 503 : 200).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests, reached };
}

/** Each sender posts its events in order, to any node, and sends each again until one has acknowledged it. */
export function startSenders(nodes, sink) {
  const traffic = { acknowledged: [], statuses: new Set(), running: true, abandoned: false };
  onTestFinished(() => void Object.assign(traffic, { running: false, abandoned: true }));

  async function send(payload, random) {
    while (!traffic.abandoned) {
      const reply = await fetch(`${nodes[random(nodes.length)].url}/webhook/in`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', 'idempotency-key': `${payload.sender} ${payload.n}` },
        body: JSON.stringify(payload),
        signal: AbortSignal.timeout(SENDER_TIMEOUT_MS),
      })
        .then(async (response) => ({ status: response.status, body: await response.json() }))
        .catch(() => undefined);
      if (reply) traffic.statuses.add(reply.status);
      if (reply?.status === 200) traffic.acknowledged.push({ id: reply.body.event_id, payload });
      await pause(reply?.status === 200 ? 40 : 20);
      if (reply?.status === 200) return;
    }
  }

  const loops = range(SENDERS).map(async (sender) => {
    const random = seeded(100 + sender);
    for (let n = 0; traffic.running; n++) {
      await send({ sender, n, rare: n % 16 === 0, group: Math.floor(n / 4) }, random);
      while (traffic.running && n - (sink.reached.get(sender) ?? 0) > MOST_AHEAD) await pause(20);
    }
  });
  return Object.assign(traffic, {
    async stop() {
      traffic.running = false;
      await Promise.all(loops);
    },
  });
}

/** Applies new editions from this process, where they follow each other closely enough for a fault to land in one. */
export function applierFor(project, sinkUrl) {
  const plugins = new Catalog(builtIns());
  const host = { cwd: project.dir, env: project.env, clock: systemClock, plugins, version: 'test', installDir: ROOT };
  const applier = {
    editions: 0,
    /** The serial of the last apply that was confirmed. */
    serial: 1,
    /** How many were cut short once they had been sent. */
    interrupted: 0,
    async next(api) {
      project.write(projectFiles(sinkUrl, ++applier.editions));
      const compiled = await compileHere(host);
      const apply = (request) =>
        api.apply(request).catch((error) => {
          if (error.code !== 'daemon-down') applier.interrupted++;
          throw error;
        });
      try {
        applier.serial = (await applyCompiled(host, compiled, { api: { ...api, apply }, started: false })).serial;
      } catch (error) {
        if (!['daemon-down', 'daemon-unreachable', 'unavailable', 'stale-plan'].includes(error.code)) throw error;
      }
    },
  };
  return applier;
}
