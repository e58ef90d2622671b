export { type BrowserLoginOptions, browserLogin } from './browser-login.ts';
export { tokenFile } from './token-file.ts';
