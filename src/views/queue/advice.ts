/** What to do about the held events of a route that has been removed, which cannot be released. */
export function removedRouteAdvice(route: string): string {
  return `To release them, apply the route again. Or give them up: orgloop queue discard --route ${route} --state held`;
}
