import { parseAllDocuments } from 'yaml';
import { isObject } from '../../../base/json';
import { namesOf, type PipelineSystem } from './system';

const MAIN = '.gitlab-ci.yml';
const FILE = '.gitlab/orgloop.yml';

export const gitlab: PipelineSystem = {
  file: FILE,
  settings: ['.orgloop', 'variables'],
  installFolder: '.gitlab/orgloop',

  create(files) {
    const theirs = files.read(MAIN);
    if (theirs === undefined) files.create(MAIN, files.template('ci/gitlab/main.yml'));
    const config = readConfig(theirs ?? '');
    const pipelines = theirs === undefined || hasMergeRequestPipelines(config) ? 'merge_request' : 'branch';
    const { check, apply } = stagesFor(config);
    const values = { pipelines, checkStage: JSON.stringify(check), applyStage: JSON.stringify(apply) };
    const steps = [
      `Add ${FILE} to "include" in ${MAIN}`,
      `The checks join your ${pipelines.replace('_', ' ')} pipelines. If your own tests run in others, change ORGLOOP_PIPELINES`,
    ];
    return { text: files.template('ci/gitlab/orgloop.yml', values), steps: theirs === undefined ? [] : steps };
  },

  variableSteps: (daemons) => [
    `Add CI/CD variables with the environment scope "orgloop*": ${namesOf(daemons, 'url')}`,
    `Add protected ones with the scope "orgloop": ${namesOf(daemons, 'applyToken')}`,
    `For comments, replay and drift, add with the scope "orgloop-read": ORGLOOP_COMMENT_TOKEN, ${namesOf(daemons, 'readToken')}`,
  ],
};

/** The last document, since a `spec` header may come first. */
function readConfig(text: string): Record<string, unknown> {
  const config: unknown = parseAllDocuments(text, { logLevel: 'silent' }).at(-1)?.toJS({ maxAliasCount: -1 });
  return isObject(config) ? config : {};
}

/** GitLab makes such a pipeline only for a rule that asks for one. A rule that only keeps a job out of it does not. */
function hasMergeRequestPipelines(value: unknown): boolean {
  if (typeof value === 'string') {
    return /==\s*["']merge_request_event|^\$CI_MERGE_REQUEST_I?ID\b|^merge_requests$|MergeRequest-Pipelines/.test(
      value,
    );
  }
  if (Array.isArray(value)) return value.some(hasMergeRequestPipelines);
  if (!isObject(value) || value.when === 'never') return false;
  return Object.entries(value).some(([key, each]) => key !== 'except' && hasMergeRequestPipelines(each));
}

/** A job in a stage that is not declared breaks the whole pipeline. The apply comes late, after the project's own tests. */
function stagesFor({ stages, include }: Record<string, unknown>): { check: string; apply: string } {
  // An included file may declare any stages, and only this one always exists.
  const includesOthers = [include ?? []].flat().some((each) => !JSON.stringify(each).includes(FILE));
  if (!Array.isArray(stages))
    return includesOthers ? { check: '.post', apply: '.post' } : { check: 'test', apply: 'deploy' };
  const declared = stages
    .flat()
    .map(String)
    .filter((stage) => stage !== '.pre' && stage !== '.post');
  return { check: declared.includes('test') ? 'test' : (declared[0] ?? '.post'), apply: declared.at(-1) ?? '.post' };
}
