export type { Login } from './client/flows.ts';
export type { Client, Grant, TokenStore } from './client/grant.ts';
export { logIn, logOut, oauth } from './client/oauth.ts';
export { LoginRequired, type OAuthOptions } from './client/obtain.ts';
export { AuthError } from './error.ts';
export type { Verified } from './server/jwt.ts';
export type { RateLimit } from './server/rate-limit.ts';
export { type ResourceServerOptions, resourceServer } from './server/resource-server.ts';
