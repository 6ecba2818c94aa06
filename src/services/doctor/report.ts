import { homedir, release } from 'node:os';
import { resolve } from 'node:path';
import { writeAtomically } from '../../base/files';
import { stringifyJson } from '../../base/json';
import type { NodeSpec } from '../../graph/specs';
import type { HealthLevel } from '../../health/finding';
import { projectStatus } from '../health/status';
import type { Host } from '../host';
import { examineHere } from '../project/compile';
import { findPlace } from '../project/place';
import type { Check } from './check';

/**
 * Writes what a bug report needs. It is built from what is known to be safe, rather than by removing what is not:
 * no config value, filter value, prompt, payload, reply or reason goes in.
 */
export async function writeReport(host: Host, status: HealthLevel, checks: Check[], file: string): Promise<string> {
  const graph = findPlace(host).manifest ? (await examineHere(host)).graph : undefined;
  const { daemon, stored } = await projectStatus(host).catch(() => ({ daemon: undefined, stored: undefined }));
  const report = {
    orgloop: host.version,
    node: process.version,
    platform: `${process.platform} ${process.arch} ${release()}`,
    status,
    checks: checks.map(({ category, name, status, detail, shareable }) => ({
      category,
      name,
      status,
      detail: shareable ?? detail,
    })),
    nodes: graph && Object.values(graph.nodes).map(outline),
    daemon: daemon && {
      version: daemon.version,
      store: daemon.store,
      serial: daemon.serial,
      uptime_ms: daemon.now - daemon.startedAt,
      sources: daemon.sources.map(({ name, status, events, failures, refused }) => ({
        name,
        status,
        events,
        failures,
        refused,
      })),
      actors: daemon.actors.map(({ name, delivered, failed, inFlight, breakerOpen }) => ({
        name,
        delivered,
        failed,
        inFlight,
        breakerOpen,
      })),
      routes: daemon.routes.map(({ name, matched, dropped, wakes, lastMatchAt, failedSteps }) => ({
        name,
        matched,
        dropped,
        wakes,
        lastMatchAt,
        failedSteps: failedSteps?.map(({ transform, count, action }) => ({ transform, count, action })),
      })),
    },
    backlog: stored && {
      ...stored.backlog,
      routes: stored.backlog.routes.map((route) => ({ ...route, wait: route.wait?.code })),
    },
  };
  const path = resolve(host.cwd, file);
  await writeAtomically(path, `${stringifyJson(report, 2).replaceAll(`${host.env.HOME || homedir()}/`, '~/')}\n`);
  return path;
}

function outline(spec: NodeSpec): object {
  const { kind, name } = spec;
  if (spec.kind !== 'route') return { kind, name, plugin: spec.plugin, config: Object.keys(spec.config) };
  const { when, transforms = [], then, wake } = spec;
  const steps = transforms.map(({ ref }) => ref);
  return {
    kind,
    name,
    sources: when.source,
    filter: Object.keys(when.filter ?? {}),
    transforms: steps,
    actor: then.actor,
    wake,
    delivery: then.delivery,
  };
}
