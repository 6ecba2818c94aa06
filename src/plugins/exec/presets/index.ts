import type { PresetName } from '../variables';
import { claude } from './claude';
import { codex } from './codex';
import { opencode } from './opencode';
import type { Preset } from './preset';

export const PRESETS: Record<PresetName, Preset> = { claude, codex, opencode };
