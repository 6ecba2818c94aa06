// Turns the store's SQL and values into PostgreSQL's.
import { type Bulk, conflictClause, type Parameter, type Value } from '../database';

export type ColumnType = 'bigint' | 'text';
/** By `table.column`. */
export type ColumnTypes = ReadonlyMap<string, ColumnType>;

const TEXT_OID = 25;

export function translate(text: string): string {
  let count = 0;
  return text.replace(/NOT IN \?|IN \?|TEXTS\(\?\)|\?/g, (found) => {
    const parameter = `$${++count}`;
    if (found === '?') return parameter;
    if (found === 'TEXTS(?)') return `unnest(${parameter}::text[]) AS texts (value)`;
    return found === 'IN ?' ? `= ANY (${parameter})` : `<> ALL (${parameter})`;
  });
}

export function bindable(parameter: Parameter): Value | Value[] {
  if (typeof parameter === 'number') return wholeNumber(parameter);
  if (typeof parameter === 'string') return withoutNul(parameter);
  if (parameter === null) return null;
  return typeof parameter[0] === 'string' ? (parameter as string[]).map(withoutNul) : `{${parameter.join(',')}}`;
}

/** One statement for any number of rows, which come as a list for each column. */
export function bulkStatement(shape: Bulk, types: ColumnTypes): string {
  const { table, columns, keyLength } = shape;
  const lists = columns.map((column, index) => `$${index + 1}::${types.get(`${table}.${column}`)}[]`);
  const given = `unnest(${lists.join(', ')}) AS given (${columns.join(', ')})`;
  if (shape.mode !== 'update')
    return `INSERT INTO ${table} (${columns.join(', ')}) SELECT * FROM ${given} ${conflictClause(shape)}`;
  const changes = columns.slice(keyLength).map((column) => `${column} = given.${column}`);
  const matches = columns.slice(0, keyLength).map((column) => `${table}.${column} = given.${column}`);
  // The last test keeps it on the index even in a plan that was made while the table was nearly empty.
  return `UPDATE ${table} SET ${changes.join(', ')} FROM ${given}
    WHERE ${matches.join(' AND ')} AND ${table}.${columns[0]} = ANY (${lists[0]})`;
}

export function bulkValues(shape: Bulk, rows: readonly Value[][], types: ColumnTypes): (string | Buffer)[] {
  // One statement may change a row only once. The last one wins, as it does when they are written in turn.
  const changesRows = shape.mode === 'replace' || shape.mode === 'update';
  const keyOf = (row: Value[]): Value | undefined =>
    shape.keyLength === 1 ? row[0] : row.slice(0, shape.keyLength).join();
  const distinct = changesRows ? [...new Map(rows.map((row) => [keyOf(row), row])).values()] : rows;
  return shape.columns.map((column, index) => {
    const values = distinct.map((row) => row[index] ?? null);
    if (types.get(`${shape.table}.${column}`) === 'text') return textArray(values);
    return `{${values.map((value) => (value === null ? 'NULL' : wholeNumber(value as number))).join(',')}}`;
  });
}

/** In the protocol's binary form, which spares both sides the quoting of every payload. */
function textArray(values: readonly Value[]): Buffer {
  const texts = values.map((value) => (value === null ? null : withoutNul(String(value))));
  const size = texts.reduce((sum, text) => sum + 4 + (text === null ? 0 : Buffer.byteLength(text)), 20);
  const buffer = Buffer.allocUnsafe(size);
  let at = 0;
  // Dimensions, "may hold nulls", element type, length, first index.
  for (const field of [1, 1, TEXT_OID, texts.length, 1]) at = buffer.writeInt32BE(field, at);
  for (const text of texts) {
    const length = text === null ? -1 : buffer.write(text, at + 4);
    at = buffer.writeInt32BE(length, at) + Math.max(0, length);
  }
  return buffer;
}

function wholeNumber(value: number): number {
  return Math.max(Number.MIN_SAFE_INTEGER, Math.min(Math.ceil(value), Number.MAX_SAFE_INTEGER));
}

/** PostgreSQL refuses the character, and one refused row would stop all routing. JSON and keys never hold it. */
function withoutNul(text: string): string {
  return text.includes('\0') ? text.replaceAll('\0', '\\u0000') : text;
}
