/** The block of YAML at the start of a prompt, which the agent is not sent. Its group is the text between the dashes. */
export const FRONT_MATTER = /^---[ \t]*\n(?:(.*?)\n)?---[ \t]*(?:\n+|$)/s;
