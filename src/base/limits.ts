const MB = 1024 * 1024;

/** Past one of these, input is refused with a message that names it. */
export const LIMITS = {
  bodyBytes: 25 * MB,
  jsonDepth: 128,
  /** Once parsed, a value as short as `{}` takes twenty times its bytes. */
  jsonValues: 1_000_000,
  yamlFileBytes: 10 * MB,
  /** Values in one YAML file once its aliases are expanded. */
  yamlValues: 2_000_000,
  /** Maps and lists in one YAML file. The parser takes over 200 bytes for the `{}` that took two. */
  yamlCollections: 500_000,
  moduleDepth: 8,
  /** Declarations that all instances of all modules make together. */
  moduleEntries: 200_000,
  /** A prompt or a script. */
  attachedFileBytes: MB,
  envFileBytes: MB,
  /** Any file that has no limit of its own. */
  otherFileBytes: 25 * MB,
  /** What an agent may send in one call of a tool of `orgloop mcp`. */
  toolCallBytes: MB,
  /** The events of one batch or digest; the rest follow in later wakes. */
  wakeBytes: 16 * MB,
  /** What `--message` gives. */
  messageCharacters: 1000,
  /** Steps that reach may take to answer one question about one route. */
  reachSteps: 200_000,
} as const;
