export { anAttempt, aWake } from '../../src/sdk/public/testing';

/** The events inside an agent's message. */
export function fencedEvents(message) {
  const [, , json] = /\n<(event-data-[0-9a-f]{24})>\n(.*)\n<\/\1>\n$/s.exec(message);
  return JSON.parse(json);
}
