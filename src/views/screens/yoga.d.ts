import 'yoga-layout';

declare module 'yoga-layout' {
  /** Nothing can be drawn before this. It comes from `patches/ink-top-level-await.patch`. */
  export const ready: Promise<void>;
}
