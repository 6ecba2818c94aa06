import { messageOf, UserError } from '../../base/errors';
import type { JsonSchema, Schema } from '../schema';

/** Compiles a schema that is not ours. With `strict`, a keyword that JSON Schema does not have is a mistake. */
export function compileSchema(json: JsonSchema, strict: boolean): Schema {
  // Loaded here, since only projects with modules or third-party schemas pay for it.
  const { Ajv }: typeof import('ajv') = require('ajv');
  const ajv = new Ajv({
    allErrors: true,
    allowUnionTypes: true,
    ownProperties: true,
    validateFormats: false,
    logger: false,
    meta: false,
    validateSchema: false,
    strict: false,
    strictSchema: strict,
    keywords: ['x-secret', 'x-secret-keys', 'x-static', 'x-unordered'],
  });
  try {
    return { json, validate: ajv.compile(json) };
  } catch (error) {
    throw new UserError('bad-schema', `Not a valid JSON Schema: ${messageOf(error).replace('strict mode: ', '')}`);
  }
}
