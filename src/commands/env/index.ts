import { basename } from 'node:path';
import { counted } from '../../base/text';
import { describeVariables, type VariableFacts } from '../../services/variables/env';
import { fillable, keepOutOfGit, storeValue } from '../../services/variables/env-file';
import { envFilledView, envView, notesOn } from '../../views/project/env';
import { loadScreens } from '../../views/screens/load';
import { BaseCommand } from '../base';

export default class EnvCommand extends BaseCommand {
  static override summary = "Show the project's variables: where each is used, and where its value comes from";
  static override description =
    'It never shows a value. On a terminal it offers to fill in the missing ones, into .env.';
  static override examples = ['orgloop env'];

  async run(): Promise<void> {
    await this.parse(EnvCommand);
    const report = await describeVariables(this.host);
    await this.show(report, envView);
    const open = this.interactive ? fillable(this.host, report) : [];
    if (open.length > 0) await this.#fillIn(report.file, open);
  }

  async #fillIn(file: string, open: VariableFacts[]): Promise<void> {
    const { ask, confirm } = await loadScreens();
    this.blankLine();
    const notes = [`What you type is hidden, and goes into ${basename(file)}, which only you can read.`];
    if (!(await confirm({ question: `Fill in ${counted(open.length, 'variable')} now?`, notes }))) return;
    await keepOutOfGit(this.host, file);
    const saved: string[] = [];
    for (const variable of open) {
      const { name } = variable;
      const value = await ask({ question: name, notes: notesOn(variable), hidden: true });
      if (value === '') continue;
      // One by one, so that Ctrl-C loses nothing that was typed before it.
      await storeValue(file, name, value);
      saved.push(name);
    }
    await this.show({ saved, report: await describeVariables(this.host) }, envFilledView);
  }
}
