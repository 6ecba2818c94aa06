export { looksSecret } from '../../graph/credentials';
export { checkResolved, checkValue, hasErrors } from './check';
export { secretNames } from './secrets';
export { withDefaults } from './shape';
