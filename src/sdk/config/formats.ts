import { Cron } from 'croner';
import { canonicalPath } from '../../base/dot-path';
import { checkEnvironmentName } from '../../base/environments';
import { messageOf, UserError } from '../../base/errors';
import { checkTemplate } from '../../base/template';
import {
  formatDuration,
  formatRate,
  formatSize,
  formatSpend,
  parseDuration,
  parseRate,
  parseSize,
  parseSpend,
} from '../../base/units';

/** Gives the one spelling of `text`, or throws a `UserError` that says what is wrong with it. */
type Format = (text: string) => string;

function matching(pattern: RegExp, code: string, what: string, help: string): Format {
  return (text) => {
    if (pattern.test(text)) return text;
    throw new UserError(code, `"${text}" is not ${what}`, help);
  };
}

const rate: Format = (text) => formatRate(parseRate(text));

export const FORMATS: ReadonlyMap<string | undefined, Format> = new Map(
  Object.entries<Format>({
    duration: (text) => formatDuration(parseDuration(text)),
    period,
    size: (text) => formatSize(parseSize(text)),
    rate,
    budget: (text) => (text === 'none' ? text : rate(text)),
    spend: (text) => formatSpend(parseSpend(text)),
    url(text) {
      if (/^https?:\/\/[^\s/]\S*$/i.test(text) && URL.canParse(text)) return text;
      // A URL may hold a secret, so it is not quoted.
      throw new UserError('bad-url', 'This is not a URL', 'Write it whole and without spaces: https://host/path.');
    },
    template(text) {
      checkTemplate(text);
      return text;
    },
    'dot-path': canonicalPath,
    cron,
    schedule: canonicalSchedule,
    timezone,
    name: matching(
      /^(?![\s.:])(?:[^\p{C}\\]|\u200d){1,200}(?<!\s)$/u,
      'bad-name',
      'a usable name',
      'Use up to 200 visible characters, with no backslash, no space at either end and no dot or colon in front.',
    ),
    id: matching(
      /^(?![\s.:])[^\p{C}\\/]{1,200}(?<!\s)$/u,
      'bad-name',
      'a usable name',
      'Use up to 200 visible characters, with no slash, no space at either end and no dot or colon in front.',
    ),
    'risk-id': matching(
      /^[a-z-]+-[0-9a-f]{12}$/,
      'bad-risk-id',
      "a risk's id",
      'Copy it from the plan, as in widened-3fa9c1d20b7e.',
    ),
    label: matching(/^[\w-]{1,100}$/, 'bad-name', 'a usable name', 'Use letters, digits, "-" and "_".'),
    environment: checkEnvironmentName,
    address: matching(
      /^(?:source|actor|route|transform|logger|module)\../,
      'bad-address',
      'an address',
      'Write the kind, a dot and the name, as in route.reviews or module.team.',
    ),
  }),
);

function period(text: string): string {
  const ms = parseDuration(text);
  if (ms === 0) throw new UserError('bad-duration', 'This duration must be longer than zero');
  return formatDuration(ms);
}

/** A cron expression, or an interval, which is spelled `every 5m`. */
export function canonicalSchedule(text: string): string {
  const [, prefixed, bare] = /^(?:every\s+(.*)|(\d+[a-z]+))$/i.exec(text.trim()) ?? [];
  const interval = prefixed ?? bare;
  return interval === undefined ? cron(text) : `every ${period(interval)}`;
}

/** The highest value of each of cron's five fields. */
const LAST_VALUES = [59, 23, 31, 12, 6];

function cron(text: string): string {
  const fields = text.trim().split(/\s+/);
  // Most crons read `5/10` as every tenth from 5, which croner wants as a range.
  const spaced = fields
    .map((field, at) => (fields.length === 5 ? field.replace(/(?<=^|,)\d+(?=\/)/g, `$&-${LAST_VALUES[at]}`) : field))
    .join(' ');
  const refusal = (why: string): UserError =>
    new UserError(
      'bad-cron',
      `"${text}" is not a schedule: ${why}`,
      'Write minute, hour, day, month and weekday, as in "0 9 * * 1-5".',
    );
  // croner would take this for a single date.
  if (spaced.includes(':')) throw refusal('it is no cron expression');
  let next: Date | null;
  try {
    next = new Cron(spaced).nextRun(new Date(0));
  } catch (error) {
    throw refusal(messageOf(error).replace(/^CronPattern: |\.$/g, ''));
  }
  if (!next) throw refusal('that day never comes');
  return spaced;
}

function timezone(text: string): string {
  if (text === 'UTC') return text;
  try {
    new Intl.DateTimeFormat('en', { timeZone: text });
    return text;
  } catch {
    throw new UserError('bad-timezone', `"${text}" is not a time zone`, 'Use an IANA name, such as Europe/Berlin.');
  }
}
