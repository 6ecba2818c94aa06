/** What a request says about itself. */
export interface Particulars {
  /** The sender's name for this kind of event, such as `issue.created`. */
  kind?: string;
  deliveryId?: string;
  author?: string;
  isBot?: boolean;
  /** Why the request makes no event. */
  ignored?: string;
  /** The sender would act on any body in the reply. */
  wantsEmptyReply?: boolean;
  /** The sender is only testing the address. This is the reply that it wants, and there is no event. */
  handshake?: unknown;
}

/** The text at a path in the body, if there is any. */
export type Field = (path: string) => string | undefined;
