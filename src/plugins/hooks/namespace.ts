/**
 * A namespace has one spelling and no dot. Otherwise `/hooks/Sentry` or `/hooks/sentry.issue`, which no secret
 * guards, could give events that pass for those of `/hooks/sentry`.
 */
export const NAMESPACE = /^[a-z0-9][a-z0-9_-]{0,63}$/;
export const NAMESPACE_RULE = 'A namespace is up to 64 lower-case letters, digits, "-" and "_"';
