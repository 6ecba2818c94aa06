import RunsListCommand from './list';

export default class RunsCommand extends RunsListCommand {
  static override summary = 'The same as "runs list"';
  static override examples = ['orgloop runs'];
}
