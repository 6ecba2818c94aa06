export { checkResolved, checkValue, hasErrors } from './check';
export { looksSecret, secretNames } from './secrets';
export { withDefaults } from './shape';
