import type { Unit } from './load';
import type { Report } from './report';

interface Semver {
  validRange(range: string): string | null;
  satisfies(version: string, range: string, options: { includePrerelease: boolean }): boolean;
}

export const WRONG_VERSION = 'wrong-version';

export function checkRequiredVersion(report: Report, { heads }: Unit, version: string): void {
  for (const { value, site } of heads) {
    const range = value.required_version;
    if (typeof range !== 'string') continue;
    const semver: Semver = require('semver');
    const path = ['required_version'];
    if (semver.validRange(range) === null) {
      const help = 'Write it as npm does, as in ">=1.2 <2" or "^1.2".';
      report.add(site, { path, code: 'bad-version', message: `"${range}" is not a range of versions`, help });
    } else if (!semver.satisfies(version, range, { includePrerelease: true })) {
      const message = `The project needs orgloop ${range}, and this is ${version}`;
      report.add(site, { path, code: WRONG_VERSION, message, help: 'Install a version in that range, or change it.' });
    }
  }
}
