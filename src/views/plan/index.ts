import type { Plan } from '../../plan/plan';
import type { View } from '../layout/view';
import { planJson } from './json';
import { planBlocks } from './text';

export const PLAN_FORMATS = ['text', 'json', 'markdown', 'github'] as const;
export type PlanFormat = (typeof PLAN_FORMATS)[number];

export const planView: View<Plan> = { report: planBlocks, json: planJson };
