// The files that one step of a pipeline leaves for the next, and for people to download.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { digest } from '../../base/digest';
import type { Host } from '../host';

/** One project's comment on a pull request. */
export interface Comment {
  /** Stands for the project, so that a later run finds the comment again. */
  id: string;
  body: string;
  /** Without news, an earlier comment is brought up to date, but no new one is added. */
  hasNews: boolean;
}

export function commentId(folder: string): string {
  return digest(folder).slice(0, 12);
}

/** Where to write `name`. Git ignores the folder, or an apply would take its commit for an edited one. */
export function reportPath(host: Host, out: string, name: string): string {
  const dir = resolve(host.cwd, out);
  if (mkdirSync(dir, { recursive: true })) writeFileSync(join(dir, '.gitignore'), '*\n');
  return join(dir, name);
}

/** The file for one project or one of its environments, such as `orgloop-ops-prod.plan`. */
export function reportName(folder: string, environment: string | undefined, extension: string): string {
  const words = `orgloop ${folder} ${environment ?? ''}`.match(/[\p{L}\p{N}]+/gu) ?? [];
  return `${words.join('-')}.${extension}`;
}

export function writeReport(host: Host, out: string, name: string, text: string): void {
  writeFileSync(reportPath(host, out, name), `${text}\n`);
}

export function writeComments(host: Host, out: string, comments: readonly Comment[]): void {
  const markdown = comments.map(({ body }) => body).join('\n\n');
  writeReport(host, out, 'comments.json', JSON.stringify(comments));
  writeReport(host, out, 'plan.md', markdown);
  addToJobSummary(host, markdown);
}

export function readComments(host: Host, out: string): Comment[] {
  return JSON.parse(readFileSync(resolve(host.cwd, out, 'comments.json'), 'utf8')) as Comment[];
}

export function addToJobSummary({ env }: Host, markdown: string): void {
  if (env.GITHUB_STEP_SUMMARY) appendFileSync(env.GITHUB_STEP_SUMMARY, `${markdown}\n\n`);
}
