// A route test once it has been read and checked. Its times are milliseconds after `start`.
import type { JsonObject } from '../base/json';
import type { Emission } from './event';

export interface TestEvent {
  at: number;
  source: string;
  emission: Emission;
  hops: number;
  causedBy?: string;
}

/** What an operator does to a route: `orgloop run`, or a decision on all its wakes that wait for approval. */
export interface TestAction {
  at: number;
  action: 'run' | 'approve' | 'reject';
  route: string;
}

export type TestInput = TestEvent | TestAction;

export interface Expectation {
  route?: string;
  actor?: string;
  at?: number;
  match?: JsonObject;
  wakes?: number;
  events?: number;
  unapproved?: number;
}

export interface RouteTest {
  name: string;
  file: string;
  /** For a module's test, the instance that it is run for. */
  instance?: string;
  env: Record<string, string>;
  /** By actor, what each of its wakes costs in US dollars. */
  costs?: Record<string, number>;
  start: number;
  until?: number;
  /** In the order of their times. */
  inputs: TestInput[];
  expect: Expectation[];
  /** Finds where an expectation is written, which takes a second parse. */
  lineOf(expectation: number): number;
}
