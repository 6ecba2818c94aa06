// Checks of the YAML, its variables, and how both compare with what runs.

import { counted, oneLine } from '../../base/text';
import { isEnvFile } from '../../control/environment';
import { unacceptedRollbacks } from '../../plan/risks/rolled-back';
import { planAgainst } from '../plan/plan';
import { currentGraph } from '../project/current-graph';
import { describeVariablesOf } from '../variables/env';
import { type Check, checksOf, type Observations } from './check';

const GRAPH_CODES = ['dead-source', 'unreachable-actor', 'orphan-transform'];
const NAMES_SHOWN = 4;

export function checkConfig({ compilation }: Observations): Check[] {
  if (!compilation) return [];
  const { diagnostics, files, graph } = compilation;
  const found = diagnostics.map(({ severity, code, summary, help, range, address }) => {
    const check = checksOf(
      GRAPH_CODES.includes(code) ? 'route-graph' : 'config',
      range ? `${range.file}:${range.line}` : (address ?? 'config'),
    );
    return check(severity, summary, help ?? '"orgloop validate" shows the line.');
  });
  if (diagnostics.some(({ severity }) => severity === 'error')) return found;
  return [
    checksOf('config', 'config')(
      'ok',
      `${counted(Object.keys(graph.nodes).length, 'node')} in ${counted(files.length, 'file')}`,
    ),
    ...found,
  ];
}

export async function checkVariables({ host, compilation, valid, daemon, applied }: Observations): Promise<Check[]> {
  // A remote daemon's machine has no checkout, and is where the values are.
  const current = !compilation && daemon && applied?.serial ? await currentGraph(host) : valid;
  if (!current) return [];
  const { variables, file } = await describeVariablesOf(host, current);
  return variables.map(({ name, missing, empty, from, origin, unresolved, daemon, description, help_url }) => {
    const check = (...parts: Parameters<ReturnType<typeof checksOf>>): Check => ({
      ...checksOf('credential', name)(...parts),
      description,
      help_url,
    });
    const add = `Add ${name}=… to ${file}, or run "orgloop env".`;
    if (missing) return check('missing', from ? 'It is set here, but the daemon cannot see it' : 'It is not set', add);
    if (unresolved) {
      const fix = 'Give it a command that reads the secret, under "variables" in orgloop.yaml.';
      return check('warning', `Its value is a reference to ${unresolved} that nothing has resolved`, fix);
    }
    // A refresh that fails is among the daemon's findings.
    if (origin !== undefined)
      return check(
        'ok',
        `${daemon === 'set' || daemon === 'failing' ? 'Comes' : 'Will come'} from the ${from} ${oneLine(origin)}`,
      );
    if (daemon === 'stale')
      return check('warning', 'Its value has changed, and the daemon still uses the old one', 'orgloop env reload');
    if (daemon === 'different') {
      const fix = isEnvFile(from)
        ? `Restart the daemon from a shell where ${name} is not set.`
        : 'Restart the daemon from this shell, or unset it here.';
      return check('warning', `The daemon has another value than ${isEnvFile(from) ? from : 'this shell'}`, fix);
    }
    if (empty) return check('warning', 'It is empty', add);
    return check(
      'ok',
      from === 'default'
        ? 'Takes its default'
        : `Set${from ? `, from ${isEnvFile(from) ? from : 'the environment'}` : ''}`,
    );
  });
}

export async function checkDrift({ host, valid, applied, daemon }: Observations): Promise<Check[]> {
  if (!valid || !applied) return [];
  const check = checksOf('config', 'drift');
  const plan = await planAgainst(host, valid, applied, daemon?.api);
  const names = [...(plan.settings.length > 0 ? ['settings'] : []), ...plan.changes.map(({ address }) => address)];
  if (names.length === 0) return [check('ok', `The YAML is what revision ${applied.serial} has`)];
  const [rolledBack] = unacceptedRollbacks(plan.risks);
  if (rolledBack) {
    const fix = `Revert that change in the YAML. If it is wanted again, list ${rolledBack.id} under "accept".`;
    // The risk's message names a person, and quotes what they wrote.
    const shareable = 'The YAML has a change that was rolled back';
    return [{ ...check('warning', `${shareable}. ${oneLine(rolledBack.message, 1000)}`, fix), shareable }];
  }
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
  return [
    check('warning', `Not applied yet: changes to ${names.slice(0, NAMES_SHOWN).join(', ')}${more}`, 'orgloop apply'),
  ];
}
