import { visible } from '../base/text';
import type { HookEdit } from '../services/hook/install';
import type { View } from './view';

export const hookEditView: View<HookEdit> = {
  text({ agent, file, changed, events, command }, style) {
    const lines = [`${changed ? style.green('Updated') : 'No change to'} ${visible(file)}`];
    if (command === undefined) return lines.join('\n');
    lines.push(`On ${events.join(', ')}, ${agent} runs:`, `  ${visible(command)}`);
    if (changed && agent === 'codex') lines.push('Codex runs a new hook once you have reviewed and trusted it there.');
    return lines.join('\n');
  },
};
