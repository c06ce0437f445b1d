// What the addon exports. This is no part of the package's interface.
import type * as spill from './index';

/** A number that stands for a `T` still to come. */
export type Ticket<T> = number & { readonly answer?: T };

export type Artifact = Omit<spill.Artifact, 'created'> & { created: number };
export type Bounded = Omit<spill.Bounded, 'cause'> & { cause?: Pick<spill.SpillError, 'code' | 'message'> };

export interface Mailbox {
  take<T>(ticket: Ticket<T>): T;
}

export interface Writer<T> {
  write(bytes: Uint8Array): Ticket<void>;
  finish(): Ticket<T>;
  abort(): Ticket<void>;
}

export interface Session {
  bound(content: spill.Content, call?: spill.Call): Bounded | Ticket<Bounded>;
  boundWriter(call?: spill.Call): Writer<Bounded>;
  save(content: spill.Content, call?: spill.Call): Ticket<Artifact>;
  saveWriter(call?: spill.Call): Writer<Artifact>;
  read(locator: string, offset: number, limit: number): Ticket<spill.Page>;
  readAt(locator: string, offset: number, length: number): Ticket<Buffer>;
  fetch(locator: string): Ticket<Buffer>;
  download(locator: string): { piece(): Ticket<Buffer | null>; abort(): void };
  owns(locator: string): Ticket<boolean>;
  describe(locator: string): Ticket<Artifact>;
  list(): Ticket<Artifact[]>;
  notice(locator: string): Ticket<string>;
  tool(): Record<keyof spill.Tool, string>;
  callTool(json: string): Ticket<spill.Reply>;
  grant(locator: string, to: string): Ticket<void>;
  grantAll(to: string): Ticket<number>;
  revoke(locator: string, from: string): Ticket<void>;
  revokeAll(from: string): Ticket<number>;
  remove(locator: string): Ticket<void>;
  removeAll(): Ticket<number>;
}

export interface Store {
  session(id: string, policy?: spill.Policy): Session;
  stats(): Ticket<spill.Stats>;
  collect(olderThan: number, dryRun: boolean): Ticket<spill.Collected>;
  close(): Ticket<void>;
}

export interface Addon extends Pick<typeof spill, 'locator' | 'preview' | 'truncate' | 'page'> {
  Mailbox: new (bell: (ticket: number) => void) => Mailbox;
  open(mailbox: Mailbox, location: string, options?: spill.Options): Ticket<Store>;
  withoutStore(mailbox: Mailbox, policy?: spill.Policy): Session;
}
