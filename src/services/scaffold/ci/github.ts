import type { DaemonVariables } from '../../ci/projects';
import { namesOf, type PipelineSystem } from './system';

/** The token that a step needs, by the step's id. */
const TOKENS: Record<string, keyof DaemonVariables> = { plan: 'readToken', drift: 'readToken', apply: 'applyToken' };

interface Workflow {
  jobs?: Record<string, { steps?: { id?: string }[] }>;
}

export const github: PipelineSystem = {
  file: '.github/workflows/orgloop.yml',
  settings: ['env'],
  installFolder: '.github/actions/orgloop',

  create(files) {
    files.create('.github/actions/orgloop/action.yml', files.template('ci/github/action.yml'));
    files.create('.github/workflows/orgloop-comment.yml', files.template('ci/github/orgloop-comment.yml'));
    return { text: files.template('ci/github/orgloop.yml'), steps: [] };
  },

  passVariables(pipeline, daemons) {
    for (const [job, { steps = [] }] of Object.entries((pipeline.toJS() as Workflow).jobs ?? {})) {
      for (const [index, { id = '' }] of steps.entries()) {
        const token = TOKENS[id];
        for (const name of token ? daemons.flatMap((each) => [each.url, each[token]]) : []) {
          const path = ['jobs', job, 'steps', index, 'env', name];
          if (!pipeline.hasIn(path)) pipeline.setIn(path, `\${{ secrets.${name} }}`);
        }
      }
    }
  },

  variableSteps: (daemons) => [
    `Add repository secrets: ${namesOf(daemons, 'url')}, and for replay and drift ${namesOf(daemons, 'readToken')}`,
    `Add secrets to a GitHub environment named "orgloop": ${namesOf(daemons, 'applyToken')}`,
  ],
};
