import type { Tool, ToolSet } from 'ai';
import type { Reply, Session, Shape } from './index';

export interface WithSpillOptions {
  /** `auto` by default, whatever the session's policy says. A function chooses by the tool's name. */
  shape?: Shape | ((tool: string) => Shape | undefined);
}

/**
 * The same tools for the Vercel AI SDK, with what the model sees of each result bounded, and the reader added.
 * If the session's policy renames the reader, give that name as `Reader`.
 */
export function withSpill<Tools extends ToolSet, Reader extends string = 'read_spill'>(
  tools: Tools,
  session: Session,
  options?: WithSpillOptions,
): Tools & Record<Reader, Tool<unknown, Reply>>;
