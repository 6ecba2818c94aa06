/** The part of JSON Schema that `schemas/` uses. References are inlined when the validators are generated. */
export interface JsonSchema {
  title?: string;
  description?: string;
  type?: string | string[];
  enum?: unknown[];
  default?: unknown;
  /** One of those in `config/formats.ts`, such as duration, period (above zero), size, url, template or cron. */
  format?: string;
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  required?: string[];
  items?: JsonSchema;
  propertyNames?: JsonSchema;
  examples?: unknown[];
  /** The value is a secret: never stored or shown, and a warning when written out in YAML. */
  'x-secret'?: boolean;
  /** In this map, the values under keys that look like credentials (`Authorization`, `API_KEY`) are secrets. */
  'x-secret-keys'?: boolean;
  /** The compiler needs this value, so it cannot come from a variable. */
  'x-static'?: boolean;
  /**
   * The value names a program, which joins the graph if it is a text file of the project. It is a `path`, a `command`
   * that the keys `args` and `cwd` beside it complete, or a command that prints a `secret`.
   */
  'x-program'?: 'path' | 'command' | 'secret';
  /** The order of this list means nothing, so the graph sorts it. */
  'x-unordered'?: boolean;
  [keyword: string]: unknown;
}

/** One of ajv's findings. */
export interface SchemaError {
  keyword: string;
  instancePath: string;
  schemaPath: string;
  params: Record<string, unknown>;
  message?: string;
}

/** A schema with its precompiled validator, which reports every error and leaves formats to `checkValue`. */
export interface Schema<T = unknown> {
  json: JsonSchema;
  validate: { (value: unknown): value is T; errors?: SchemaError[] | null };
}

/** Something wrong inside a config, at `path` from its root. */
export interface Problem {
  /** The key that is unknown or missing, as it may be shown. */
  key?: string;
  path: (string | number)[];
  message: string;
  help?: string;
  /** Default: `error`. */
  severity?: 'error' | 'warning';
  /** Names the kind of mistake. Default: `bad-value`. */
  code?: string;
  /** The mistake is in the last key of `path`, not in its value. */
  onKey?: boolean;
  /** The variable that has no value, if that is the mistake. */
  unset?: string;
}
