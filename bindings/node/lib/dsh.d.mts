import type { Context } from '@deepseek-ai/cordis';
import type { Options } from './index.js';

export interface Config extends Options {
  /** The store, as `open` takes it. */
  location: string;
}

export const name: 'libspill';

/** The plugin for deepseek-harness: it provides `ctx.spillStore` and registers the reader tool. */
export function apply(ctx: Context, config: Config): Promise<void>;
