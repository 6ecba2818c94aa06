// The grammar of `compute`: a dot path, an operator and a literal.
import { isPath } from '../../base/dot-path';
import { UserError } from '../../base/errors';
import { ExactNumber, isObject } from '../../base/json';

export interface Comparison {
  field: string;
  operator: string;
  /** For `===` and `!==`: how an equal value reads. Absent if it must be absent. */
  text?: string;
  /** For the other operators. */
  bound?: Numeric;
  test(value: unknown): boolean;
}

/** Only finds where the path ends. `isPath` judges it. */
const SHAPE = /^([A-Za-z_](?:[\w.-]|\[(?:"(?:[^"\\]|\\.)*"|'[^']*'|\d+)\])*)\s*(===|!==|>=|<=|>|<)(.+)$/s;
const QUOTED = /^(?:'([^']*)'|"([^"]*)")$/;
const BARE = /^[^'"‘’“”=<>&|()]+$/;
const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

type Numeric = number | bigint;
const ORDERINGS: Record<string, (left: Numeric, right: Numeric) => boolean> = {
  '>': (left, right) => left > right,
  '<': (left, right) => left < right,
  '>=': (left, right) => left >= right,
  '<=': (left, right) => left <= right,
};

/** Its errors do not quote the text, which may hold a variable's value. */
export function parseComparison(text: string): Comparison {
  const [, field, operator = '', rest = ''] = SHAPE.exec(text.trim()) ?? [];
  const literal = rest.trim();
  const [, single, double] = QUOTED.exec(literal) ?? [];
  const quoted = single ?? double;
  if (field === undefined || !isPath(field) || (quoted === undefined && !BARE.test(literal))) {
    throw new UserError(
      'bad-comparison',
      'This is not one comparison',
      `Write a dot path, one of ===, !==, >, <, >= or <=, and a value, as in payload.status === 'open'. For more, use a "jq" filter.`,
    );
  }
  const number = NUMBER.test(literal) ? toNumeric(literal) : undefined;
  const ordering = ORDERINGS[operator];
  if (!ordering) {
    const text = literal === 'undefined' ? undefined : (quoted ?? String(number ?? literal));
    const equals = equalityWith(text, number);
    return { field, operator, text, test: operator === '===' ? equals : (value) => !equals(value) };
  }
  if (number === undefined) {
    throw new UserError('bad-comparison', `"${operator}" needs a number on its right`, 'Write it without quotes.');
  }
  return {
    field,
    operator,
    bound: number,
    test: (value) => isNumber(value) && ordering(toNumeric(String(value)), number),
  };
}

function equalityWith(text: string | undefined, number: Numeric | undefined): (value: unknown) => boolean {
  return (value) => {
    if (value === undefined || text === undefined) return value === text;
    if (number !== undefined && isNumber(value)) return String(toNumeric(String(value))) === text;
    return !isObject(value) && !Array.isArray(value) && String(value) === text;
  };
}

function isNumber(value: unknown): boolean {
  return typeof value === 'number' || value instanceof ExactNumber;
}

/** Whole numbers stay exact however long they are. */
function toNumeric(text: string): Numeric {
  return /^[+-]?\d{16,400}$/.test(text) ? BigInt(text) : Number(text);
}
