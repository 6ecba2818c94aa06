import { isDisplaced } from '../../graph/revision';

/** What to do about the held events of a route that has been removed, which cannot be released. */
export function removedRouteAdvice(route: string): string {
  const discard = `orgloop queue discard --route ${route} --state held`;
  return isDisplaced(route)
    ? `Another route now has its name. Send any that you still want with "orgloop events resend ID", then: ${discard}`
    : `To release them, apply the route again. Or give them up: ${discard}`;
}
