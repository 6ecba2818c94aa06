import EventsListCommand from './list';

export default class EventsCommand extends EventsListCommand {
  static override summary = 'The same as "events list"';
  static override examples = ['orgloop events'];
}
