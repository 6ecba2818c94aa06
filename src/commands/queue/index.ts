import QueueListCommand from './list';

export default class QueueCommand extends QueueListCommand {
  static override summary = 'The same as "queue list"';
  static override examples = ['orgloop queue'];
}
