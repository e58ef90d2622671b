/** Whether `host` is this machine. It is an address to listen on, or a URL's `hostname`, which has brackets for IPv6. */
export const isLoopback = (host: string): boolean => /^(localhost\.?|127(\.\d+){3}|::1|\[::1\])$/.test(host);
