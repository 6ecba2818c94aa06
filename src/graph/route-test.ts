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

/** An event, or `orgloop run` on a route. */
export type TestInput = TestEvent | { at: number; run: string };

export interface Expectation {
  route?: string;
  actor?: string;
  at?: number;
  match?: JsonObject;
  wakes?: number;
  events?: number;
}

export interface RouteTest {
  name: string;
  file: string;
  env: Record<string, string>;
  start: number;
  until?: number;
  /** In the order of their times. */
  inputs: TestInput[];
  expect: Expectation[];
  /** Finds where an expectation is written, which takes a second parse. */
  lineOf(expectation: number): number;
}
