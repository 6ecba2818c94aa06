import { visible } from '../../base/text';
import type { HookEdit } from '../../services/hook/install';
import { type Block, code, remark } from '../layout/blocks';
import type { View } from '../layout/view';
import { unbroken } from '../layout/wrap';

export const hookEditView: View<HookEdit> = {
  report({ agent, file, changed, events, command }, style) {
    const path = unbroken(visible(file), style);
    const blocks: Block[] = [changed ? remark('success', `Updated ${path}`) : remark('info', `No change to ${path}`)];
    if (command === undefined) return blocks;
    blocks.push(`On ${events.join(', ')}, ${agent} runs:`, code([`  ${style.cyan(visible(command))}`]));
    if (changed && agent === 'codex')
      blocks.push(remark('info', 'Codex runs a new hook once you have reviewed and trusted it there.'));
    return blocks;
  },
};
