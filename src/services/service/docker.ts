// The files that run a project in containers.
import { basename } from 'node:path';
import { STOP_ALLOWANCE_HOURS } from './units';

/** Where the image takes orgloop from: a copy of this installation, so that building it needs no registry. */
export const IMAGE_SOURCE = '.orgloop/image';

export const DOCKERFILE = `FROM node:22-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git openssh-client && rm -rf /var/lib/apt/lists/*
COPY . /opt/orgloop
# The project's owner, since only they can read its .env.
ARG UID=1000
ARG GID=1000
# ssh refuses to run for a user without an account, and looks for keys in that account's home.
RUN userdel node && groupadd -o -g $GID orgloop && useradd -o -l -u $UID -g $GID -d /home/orgloop orgloop
RUN ln -s /opt/orgloop/bin/run.js /usr/local/bin/orgloop && install -d -o $UID -g $GID -m 700 /state /home/orgloop
USER $UID:$GID
ENV HOME=/home/orgloop
WORKDIR /project
# With a control address, a daemon that has no revision yet waits for its first apply.
ENV ORGLOOP_STATE_DIR=/state ORGLOOP_HOST=0.0.0.0 ORGLOOP_PORT=4800 ORGLOOP_CONTROL_ADDR=127.0.0.1:4801
EXPOSE 4800
CMD ["orgloop", "start", "--resume"]
`;

/** Who owns the project's folder. */
interface Owner {
  uid: number;
  gid: number;
}

function node(name: string, port: number, { uid, gid }: Owner, more = ''): string {
  return `  ${name}:
    build:
      context: ${IMAGE_SOURCE}
      dockerfile: ../../Dockerfile
      args: { UID: ${uid}, GID: ${gid} }
    init: true
    restart: unless-stopped
    # The daemon waits for its runs, each of which has its actor's timeout.
    stop_grace_period: ${STOP_ALLOWANCE_HOURS}h
    ports: ["127.0.0.1:${port}:4800"]
    volumes: [".:/project", "${name}-state:/state"]
${more}`;
}

interface Containers {
  dir: string;
  owner: Owner;
  environment: string | undefined;
  /** The host's port for the first daemon. */
  port: number;
  withPostgres: boolean;
}

export function composeFileName(environment: string | undefined): string {
  return environment === undefined ? 'docker-compose.yaml' : `docker-compose.${environment}.yaml`;
}

/** Compose names containers and volumes after the folder, so two environments would have one state. */
function nameLine(dir: string, environment: string | undefined): string {
  if (environment === undefined) return '';
  const words = `${basename(dir)} ${environment}`.toLowerCase().match(/[a-z\d][\w-]*/g) ?? [];
  return `name: ${words.join('-')}\n`;
}

export function composeFile({ dir, owner, environment, port, withPostgres }: Containers): string {
  const head = `${nameLine(dir, environment)}services:`;
  const named = environment === undefined ? '' : `      ORGLOOP_ENVIRONMENT: "${environment}"\n`;
  if (!withPostgres) {
    const alone = node('orgloop', port, owner, named && `    environment:\n${named}`);
    return `${head}\n${alone}\nvolumes:\n  orgloop-state:\n`;
  }
  const password = '${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}';
  const joined = `    environment:
${named}      ORGLOOP_STORE: postgres://orgloop@postgres/orgloop
      PGPASSWORD: ${password}
    depends_on:
      postgres: { condition: service_healthy }
`;
  return `${head}
${node('orgloop', port, owner, joined)}
${node('orgloop-2', port + 10, owner, joined)}
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: orgloop
      POSTGRES_PASSWORD: ${password}
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=orgloop"]
      interval: 2s
      retries: 30
    volumes: ["postgres-data:/var/lib/postgresql/data"]

volumes:
  orgloop-state:
  orgloop-2-state:
  postgres-data:
`;
}
