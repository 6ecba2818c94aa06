import { readComments } from '../../services/ci/reports';
import { commentedView } from '../../views/ci/log';
import { BaseCommand } from '../base';
import { outFlag } from '../ci-step';

export default class CiCommentCommand extends BaseCommand {
  static override summary = 'Put the comments that "ci plan" wrote on a GitLab merge request';
  static override examples = ['orgloop ci comment'];
  static override flags = { out: outFlag };

  async run(): Promise<void> {
    const { flags } = await this.parse(CiCommentCommand);
    const { postNotes } = await import('../../services/ci/gitlab-notes');
    await this.show(await postNotes(this.host, readComments(this.host, flags.out)), commentedView);
  }
}
